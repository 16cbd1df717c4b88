"""A set-up that can never work differs from a calculation that did not."""

from collections.abc import Mapping


class SetupError(Exception):
    """The user's input is wrong. The message names the place and the mend."""


class CalculationError(Exception):
    """The chemistry failed for one molecule. The message becomes the recorded reason."""


class DamagedFileError(CalculationError):
    """A file that a job left is missing or cannot be read. The message names it."""


class PausedError(Exception):
    """The work cannot go on for now, through no fault of any molecule. Nothing is lost."""


def spelt(name: str) -> str:
    """As the choices are: `Square planar` is `square-planar`."""
    return "-".join(name.lower().replace("_", " ").split())


def one_of[T](choices: Mapping[str, T], name: str, key: str) -> T:
    """The choice of that name. Raises `SetupError`, naming the setting `key`, if there is none."""
    if name not in choices:
        raise SetupError(f"{key} {name!r} is unknown; choose one of {', '.join(choices)}")
    return choices[name]
