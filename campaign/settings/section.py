"""What the sections share: a base class, and the types of their keys."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from campaign.settings.references import is_reference
from oracles.errors import spelt


class Section(BaseModel):
    """It cannot be changed, and refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


def _as_tuple(value: object) -> object:
    return (value,) if isinstance(value, str | Path) or callable(value) else value


def _in_standard_spelling(name: str) -> str:
    return name if is_reference(name) else spelt(name)


ONE_OR_MORE = BeforeValidator(_as_tuple)  # lets one value stand for a list of it

Count = Annotated[int, Field(gt=0), BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_not_boolean)]
Names = Annotated[tuple[str, ...], ONE_OR_MORE]
Choice = Annotated[str, AfterValidator(_in_standard_spelling)]  # something built in, by name, or `file.py:name`
Choices = Annotated[tuple[Choice, ...], ONE_OR_MORE]
