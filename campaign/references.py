"""The user's own code, named in `campaign.toml` as `file.py:name`."""

import importlib.util
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oracles.errors import SetupError


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and ".py:" in value


@dataclass(frozen=True)
class Reference:
    """Each process that calls it loads it from its file."""

    path: Path
    name: str

    @classmethod
    def parse(cls, text: str, folder: Path) -> Reference:
        file, _, name = text.strip().rpartition(":")
        if not file.endswith(".py") or not (folder / file).is_file():
            raise SetupError(f"{text!r} must be file.py:name, with the file in {folder}")
        reference = cls((folder / file).resolve(), name)
        try:
            if not callable(reference.load()):
                raise TypeError("it is no function or class")
        except Exception as error:
            raise SetupError(f"cannot load {text}: {type(error).__name__}: {error}") from error
        return reference

    @property
    def code_name(self) -> str:
        return f"{self.path.name}:{self.name}"

    def load(self) -> Any:
        import cloudpickle

        key = f"_user_{abs(hash((self.path, self.path.stat().st_mtime_ns)))}"
        if key not in sys.modules:
            sys.path.append(str(self.path.parent))  # for the file's own imports
            spec = importlib.util.spec_from_file_location(key, self.path)
            assert spec and spec.loader
            sys.modules[key] = module = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(module)
            except BaseException:
                del sys.modules[key]
                raise
            cloudpickle.register_pickle_by_value(module)  # a worker cannot import it by that name
        return getattr(sys.modules[key], self.name)

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*arguments)
