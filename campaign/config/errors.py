"""A mistake in `campaign.toml`, in the file's own terms."""

import difflib
from collections.abc import Sequence
from typing import cast

from pydantic import BaseModel, ValidationError


def explained(errors: ValidationError, model: type[BaseModel], *within: str) -> str:
    """One line on what `model` refused, and how to mend it. `within` is the section, if the model is only that."""
    # A misspelt key also shows as a missing one; the misspelling is the cause.
    error = min(errors.errors(), key=lambda details: details["type"] != "extra_forbidden")
    location = [str(step) for step in error["loc"]]
    section, *keys = [*within, *location]
    if error["type"] == "extra_forbidden":
        place = f" in [{section}]" if keys else ""
        return f"unknown key {location[-1]!r}{place}; {_mend(model, location)}"
    where = section if section == "seed" else f"[{section}]"
    if keys:
        where += f" {keys[0]}"
    if error["type"] == "missing":
        return f"{where} is missing; add it"
    value = "" if isinstance(error["input"], dict) else f" = {error['input']!r}"
    return f"{where}{value}: {error['msg'].removeprefix('Value error, ')}"


def _mend(model: type[BaseModel], location: Sequence[str]) -> str:
    """What to do about the unknown key at the end of this path of keys."""
    *sections, key = location
    for name in sections:
        model = cast("type[BaseModel]", model.model_fields[name].annotation)
    known = list(model.model_fields)
    if close := difflib.get_close_matches(key.lower(), known, 1):
        return f"did you mean {close[0]!r}?"
    return f"the keys are {', '.join(known)}" if known else "remove it"
