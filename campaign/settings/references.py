"""What `campaign.toml` refers to: files, and the user's own code as `file.py:name`."""

import importlib.util
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from oracles.errors import SetupError


def is_reference(text: str) -> bool:
    """Whether it names the user's code, and not something built in."""
    return ".py:" in text


def locate(folder: Path, path: str | Path) -> Path:
    """A path in `campaign.toml`, which may be relative to the campaign's folder."""
    return folder / Path(path).expanduser()


def portable(path: str, folder: Path) -> str:
    """A path in `campaign.toml`, in a form that is the same wherever the folder is and however it was spelt."""
    written = Path(os.path.normpath(path))
    folder = folder.resolve()
    if written.is_absolute() and written.resolve().is_relative_to(folder):
        written = written.resolve().relative_to(folder)
    return written.as_posix()


@dataclass(frozen=True)
class Reference:
    """A function or class of the user's. Each process that calls it loads it from its file."""

    path: Path
    name: str
    file: str  # as `portable` has it

    @classmethod
    def parse(cls, text: str, folder: Path) -> Reference:
        """From `file.py:name`, with the file found from the folder. Raises `SetupError` unless it loads."""
        file, _, name = text.strip().rpartition(":")
        if not file.endswith(".py") or not (folder / file).is_file():
            raise SetupError(f"{text!r} must be file.py:name, with the file in {folder}")
        reference = cls((folder / file).resolve(), name, portable(file, folder))
        try:
            loaded = reference.load()
        except Exception as error:
            raise SetupError(f"cannot load {text}: {type(error).__name__}: {error}") from error
        if not callable(loaded):
            raise SetupError(f"cannot load {text}: it is no function or class")
        return reference

    @property
    def code_name(self) -> str:
        """What stands for it in an oracle's identity."""
        return f"{self.file}:{self.name}"

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        """For `inspect`."""
        return self.load()

    def load(self) -> Callable[..., Any]:
        """The function or class. Its file is run again only if it has changed."""
        module_name = f"_user_{abs(hash((self.path, self.path.stat().st_mtime_ns)))}"
        module = sys.modules.get(module_name) or _imported(self.path, module_name)
        return getattr(module, self.name)

    def __call__(self, *arguments: object) -> object:
        try:
            function = self.load()
        except Exception as error:  # the file has changed since it was checked, so no complex is to blame
            raise SetupError(f"cannot load {self.code_name}: {type(error).__name__}: {error}") from error
        return function(*arguments)


def _imported(path: Path, module_name: str) -> ModuleType:
    import cloudpickle

    # For the file's own imports. It stays there, since the file may import when it is called, and so may a worker.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_file_location(module_name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules[module_name] = module
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[module_name]
        raise
    cloudpickle.register_pickle_by_value(module)  # a worker cannot import it by that name
    return module
