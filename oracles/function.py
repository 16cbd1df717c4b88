"""The user's own function as an oracle, and no oracle at all."""

import dis
import inspect
import logging
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from oracles.errors import CalculationError, SetupError
from oracles.quantities import Quantity, check_range
from oracles.tables.channels import spelt_channel
from oracles.tables.headers import nearest_name
from oracles.task import LOWEST, Candidate, Oracle, Outcome, Task, code_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Function(Oracle):
    """The function returns a number (the first that is `wanted`), a mapping of numbers, or an `Outcome`.

    An answer that could be one complex's failure raises `CalculationError`; one that must be a slip, `SetupError`.
    """

    function: Callable[[Candidate], Any]
    wanted: Sequence[str]

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"function": code_name(self.function)}

    def __call__(self, task: Task) -> Outcome:
        answer = self.function(task.candidate)
        if answer is None and _never_returns(self.function):
            raise SetupError(f"the function returned nothing: give {code_name(self.function)} a `return` with a value")
        if answer is None:
            raise CalculationError("the function returned nothing")
        if isinstance(answer, Outcome):
            return replace(answer, properties=_usable(answer.properties, self.wanted, self.quantities))
        given = answer if hasattr(answer, "items") else {self.wanted[0]: answer}  # a pandas Series is no Mapping
        values = {str(name): value for name, value in given.items()}
        for name in self.wanted:
            self._check_given(name, values, bare=given is not answer)
        return Outcome("ok", _usable(values, self.wanted, self.quantities))

    def _check_given(self, name: str, values: Mapping[str, Any], bare: bool) -> None:
        if name in values:
            if values[name] is None:
                raise CalculationError(f"the function returned no {name!r}")
            if _as_number(values[name]) is None:
                fault = CalculationError if isinstance(values[name], str) else SetupError
                raise fault(f"the function returned {reprlib.repr(values[name])} for {name!r}, not a number")
            return
        if bare:
            raise SetupError(f"the function returned no {name!r}, only one number; return a dict of all the properties")
        if slip := nearest_name(name, values.keys() - set(self.wanted)):
            raise SetupError(f"the function returned no {name!r}; did you mean {slip!r} for it?")
        only_numbers = all(_as_number(value) is not None for value in values.values())
        if values and only_numbers and values.keys().isdisjoint(self.wanted):
            raise SetupError(f"the function returned no {name!r}, only {', '.join(values)}")
        notes = [f"{key}: {value}" for key, value in values.items() if isinstance(value, str)]
        raise CalculationError("; ".join([f"the function returned no {name!r}", *notes]))


class Manual(Oracle):
    """No oracle at all: results come through `tell`. Held to a `channel`, it is told only that one's results."""

    manual = True

    def __init__(self, channel: str | None = None) -> None:
        self.channel = channel

    def identity(self) -> dict[str, Any]:
        return {"kind": "manual"}

    def channels(self, sites: Sequence[str], symmetries: Sequence[Sequence[int]]) -> Sequence[str]:
        held = spelt_channel(self.channel or "", sites)
        return [] if held in ("", LOWEST) else [held]


def _usable(values: Mapping[str, Any], wanted: Sequence[str], quantities: Mapping[str, Quantity]) -> dict[str, float]:
    """Extras that are no sound numbers go to the log."""
    usable = {}
    for name, value in values.items():
        if (number := _as_number(value)) is None:
            log.info("%s: %s", name, value)
            continue
        try:
            check_range(name, number, quantities)
            usable[name] = number
        except SetupError as error:
            if name in wanted:
                raise CalculationError(str(error)) from None
            log.warning("left out: %s", error)
    return usable


def _as_number(value: Any) -> float | None:
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return None


def _never_returns(function: Callable[..., Any]) -> bool:
    """Whether its code has no way to return anything but None."""
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return False
    return all(
        before.opname == "LOAD_CONST" and before.argval is None and not step.is_jump_target
        for before, step in pairwise(dis.get_instructions(function))
        if step.opname == "RETURN_VALUE"
    )
