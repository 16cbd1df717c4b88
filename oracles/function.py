"""The user's own function as an oracle, and no oracle at all."""

import importlib.util
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oracles.errors import CalculationError, SetupError
from oracles.task import Candidate, Oracle, Outcome, Task


@dataclass(frozen=True)
class Function(Oracle):
    """The function returns a number (the first of `names`), a mapping of numbers, or an `Outcome`."""

    function: Callable[[Candidate], Any]
    names: Sequence[str]

    def __call__(self, task: Task) -> Outcome:
        answer = self.function(task.candidate)
        if isinstance(answer, Outcome):
            return answer
        if answer is None:
            raise CalculationError("the function returned nothing")
        values = answer if isinstance(answer, Mapping) else {self.names[0]: answer}
        for name in set(self.names) - set(values):
            raise CalculationError(f"the function returned no {name!r}")
        return Outcome("ok", {str(name): float(value) for name, value in values.items()})


class Manual(Oracle):
    manual = True

    def identity(self) -> dict[str, Any]:
        return {"kind": "manual"}


@dataclass(frozen=True)
class Reference:
    """A function in a file. Each process that calls it loads it from there."""

    path: Path
    name: str

    @classmethod
    def parse(cls, text: str, folder: Path) -> "Reference":
        file, _, name = text.rpartition(":")
        if not file.endswith(".py") or not (folder / file).is_file():
            raise SetupError(f"{text!r} must be file.py:function, with the file in {folder}")
        reference = cls((folder / file).resolve(), name)
        try:
            reference.load()
        except Exception as error:
            raise SetupError(f"cannot load {text}: {type(error).__name__}: {error}") from error
        return reference

    def load(self) -> Callable[..., Any]:
        key = f"_user_{abs(hash((self.path, self.path.stat().st_mtime_ns)))}"
        if key not in sys.modules:
            sys.path.append(str(self.path.parent))  # for the file's own imports
            spec = importlib.util.spec_from_file_location(key, self.path)
            assert spec and spec.loader
            sys.modules[key] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        return getattr(sys.modules[key], self.name)

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*arguments)
