"""Calling an oracle, and telling by the kind of an exception whose fault it may be."""

import errno
import subprocess
import traceback
from dataclasses import replace

from campaign.dispatch.messages import Fault, JobResult
from oracles.errors import CalculationError, PausedError, SetupError
from oracles.quantities import check_range
from oracles.task import Oracle, Outcome, Task

OF_THE_MACHINE = (SetupError, PausedError, SyntaxError)
FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
OF_THE_CODE = (NameError, AttributeError, TypeError, LookupError, ImportError, OSError, subprocess.SubprocessError)


def call(oracle: Oracle, task: Task) -> JobResult:
    """Whatever goes wrong for one complex is its reason, unless it is plainly the machine's fault."""
    try:
        return JobResult.of(_within_range(oracle(task)))
    except CalculationError as error:
        return JobResult.of(Outcome("failed", reason=str(error)))
    except MemoryError as error:
        return ending_of(error, "")
    except Exception as error:
        if isinstance(error, OF_THE_MACHINE) or (isinstance(error, OSError) and error.errno in FULL_DISK):
            return ending_of(error, "machine")
        ending = ending_of(error, "code" if isinstance(error, OF_THE_CODE) else "data")
        return replace(ending, state="failed", outcome=Outcome("failed", reason=ending.reason))


def ending_of(error: BaseException, fault: Fault) -> JobResult:
    """Of an attempt that is lost to this exception."""
    trace = "".join(traceback.format_exception(error))
    return JobResult("lost", f"{type(error).__name__}: {error}", fault=fault, traceback=trace)


def _within_range(outcome: Outcome) -> Outcome:
    """An absurd value is a failure, and never a result."""
    values = [*outcome.properties.items(), *((name, mean) for name, (mean, _) in outcome.estimates.items())]
    try:
        for name, value in values:
            check_range(name, value)
    except SetupError as error:
        return Outcome("failed", {}, str(error), outcome.gradient_calls, core_seconds=outcome.core_seconds)
    return outcome
