"""Stopping a job early, when a rough barrier shows that the complex is out of contention."""

from collections.abc import Iterable

from oracles.errors import CalculationError
from oracles.reactions.h2_activation.hydrogen import Hydrogen
from oracles.reactions.h2_activation.protocol import Protocol
from oracles.task import Outcome, Task
from oracles.units import KCAL

PREVIEW_SD = 1.0  # kcal/mol, of a rough barrier
MARGIN = 2 * PREVIEW_SD  # a wider one stops fewer winners by mistake, and converges more losers


def out_of_contention(protocols: Iterable[Protocol], task: Task, hydrogen: Hydrogen) -> Outcome | None:
    """A `stopped` outcome, if the lowest rough barrier is safely outside the range that the task cares for."""
    if "barrier" not in task.contention:
        return None
    try:
        estimate = (min(protocol.preview() for protocol in protocols) - hydrogen.energy) / KCAL
    except CalculationError:
        return None
    low, high = task.contention["barrier"]
    if low - MARGIN <= estimate <= high + MARGIN:
        return None
    reason = f"out of contention at roughly {estimate:.0f} kcal/mol, unconverged"
    return Outcome("stopped", reason=reason, estimates={"barrier": (estimate, PREVIEW_SD)})
