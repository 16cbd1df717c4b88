"""Calling an oracle, and telling by the kind of an exception whose fault it may be."""

import errno
import subprocess
import traceback
from collections.abc import Mapping
from dataclasses import replace

from campaign.dispatch.messages import Fault, JobResult
from oracles.errors import CalculationError, PausedError, SetupError
from oracles.quantities import Quantity, check_range
from oracles.task import Oracle, Outcome, Task

OF_THE_MACHINE = (SetupError, PausedError, SyntaxError)
FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
OF_THE_CODE = (NameError, AttributeError, TypeError, LookupError, ImportError, OSError, subprocess.SubprocessError)


def call(oracle: Oracle, task: Task) -> JobResult:
    """Runs the oracle. Whatever goes wrong for one complex is its reason, unless it is plainly the machine's fault."""
    try:
        return JobResult.of(_within_range(oracle(task), oracle.quantities))
    except CalculationError as error:
        return JobResult.of(Outcome("failed", reason=str(error)))
    except MemoryError as error:
        return lost_to(error, "")
    except Exception as error:
        if isinstance(error, OF_THE_MACHINE) or (isinstance(error, OSError) and error.errno in FULL_DISK):
            return lost_to(error, "machine")
        result = lost_to(error, "code" if isinstance(error, OF_THE_CODE) else "data")
        return replace(result, state="failed", outcome=Outcome("failed", reason=result.reason))


def lost_to(error: BaseException, fault: Fault) -> JobResult:
    """The result of an attempt that is lost to this exception."""
    trace = "".join(traceback.format_exception(error))
    return JobResult("lost", f"{type(error).__name__}: {error}", fault=fault, traceback=trace)


def _within_range(outcome: Outcome, quantities: Mapping[str, Quantity]) -> Outcome:
    """A value outside the range that the oracle declares is a failure, and never a result."""
    estimated = [(name, mean) for name, (mean, _) in outcome.estimates.items()]
    try:
        for name, value in [*outcome.properties.items(), *estimated]:
            check_range(name, value, quantities)
    except SetupError as error:
        return Outcome("failed", {}, str(error), outcome.gradient_calls, core_seconds=outcome.core_seconds)
    return outcome
