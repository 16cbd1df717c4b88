"""The user's own function as an oracle, and no oracle at all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from oracles.errors import CalculationError
from oracles.task import Candidate, Oracle, Outcome, Task


@dataclass(frozen=True)
class Function(Oracle):
    """The function returns a number (the first that is `wanted`), a mapping of numbers, or an `Outcome`."""

    function: Callable[[Candidate], Any]
    wanted: Sequence[str]

    def __call__(self, task: Task) -> Outcome:
        answer = self.function(task.candidate)
        if isinstance(answer, Outcome):
            return answer
        if answer is None:
            raise CalculationError("the function returned nothing")
        values = answer if isinstance(answer, Mapping) else {self.wanted[0]: answer}
        for name in set(self.wanted) - set(values):
            raise CalculationError(f"the function returned no {name!r}")
        return Outcome("ok", {str(name): float(value) for name, value in values.items()})


class Manual(Oracle):
    manual = True

    def identity(self) -> dict[str, Any]:
        return {"kind": "manual"}
