"""The user's own code, named in `campaign.toml` as `file.py:name`."""

import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oracles.errors import SetupError


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and ".py:" in value


def portable(path: str, folder: Path) -> str:
    """A path in `campaign.toml`, in a form that is the same wherever the folder is and however it was spelt."""
    written, folder = Path(os.path.normpath(path)), folder.resolve()
    if written.is_absolute() and written.resolve().is_relative_to(folder):
        written = written.resolve().relative_to(folder)
    return written.as_posix()


@dataclass(frozen=True)
class Reference:
    """Each process that calls it loads it from its file."""

    path: Path
    name: str
    file: str  # as `portable` has it

    @classmethod
    def parse(cls, text: str, folder: Path) -> Reference:
        file, _, name = text.strip().rpartition(":")
        if not file.endswith(".py") or not (folder / file).is_file():
            raise SetupError(f"{text!r} must be file.py:name, with the file in {folder}")
        reference = cls((folder / file).resolve(), name, portable(file, folder))
        try:
            if not callable(reference.load()):
                raise TypeError("it is no function or class")
        except Exception as error:
            raise SetupError(f"cannot load {text}: {type(error).__name__}: {error}") from error
        return reference

    @property
    def code_name(self) -> str:
        return f"{self.file}:{self.name}"

    @property
    def __wrapped__(self) -> Any:
        """For `inspect`."""
        return self.load()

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
        try:
            function = self.load()
        except Exception as error:  # the file has changed since it was checked, so no complex is to blame
            raise SetupError(f"cannot load {self.code_name}: {type(error).__name__}: {error}") from error
        return function(*arguments)
