"""Reading `campaign.toml`."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from campaign.config.errors import explained
from campaign.config.oracle import OracleSection
from campaign.config.spaces import LibrarySection, SpaceSection
from campaign.settings import Budget, Dispatch, Loop, Model, Objective
from campaign.settings.references import Reference, is_reference, locate
from campaign.settings.section import Section
from oracles.errors import SetupError

FILE = "campaign.toml"


class _Config[S: SpaceSection | LibrarySection](Section):
    """The whole file, with one kind of `[space]`."""

    model_config = ConfigDict(defer_build=True)  # a command reads one kind, and need not wait for the others

    seed: int = Field(0, ge=0)
    space: S
    oracle: OracleSection
    objective: Objective
    budget: Budget
    loop: Loop = Loop()
    model: Model = Model()
    dispatch: Dispatch = Dispatch()

    def build(self, folder: Path) -> dict[str, Any]:
        """The arguments of `Campaign`, with every file that is named found from the folder."""

        def loaded(name: str | Callable[..., Any] | None) -> str | Callable[..., Any] | None:
            return Reference.parse(name, folder).load() if isinstance(name, str) and is_reference(name) else name

        model = {
            "surrogate": loaded(self.model.surrogate),
            "features": tuple(map(loaded, self.model.features)),
            "evidence": tuple(locate(folder, path) for path in self.model.evidence),
        }
        return dict(self) | {
            "space": self.space.build(folder),
            "oracle": self.oracle.build(folder, self.objective),
            "model": self.model.model_copy(update=model),
            "loop": self.loop.model_copy(update={"acquisition": loaded(self.loop.acquisition)}),
        }


class Config(_Config[SpaceSection]):
    """A campaign on a space of ligands."""


class LibraryConfig(_Config[LibrarySection]):
    """A campaign on a library of structures."""


def read_config(folder: Path) -> Config | LibraryConfig:
    """The folder's `campaign.toml`, checked but not built. It loads no chemistry and none of the user's code."""
    path = folder / FILE
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError, NotADirectoryError:
        raise SetupError(f"{path} does not exist; name a campaign's folder, or make one with `campaign init`") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path} is not valid TOML: {error}") from None
    is_library = isinstance(written.get("space"), dict) and "structures" in written["space"]
    kind: type[Config | LibraryConfig] = LibraryConfig if is_library else Config
    try:
        return kind.model_validate(written)
    except ValidationError as error:
        raise SetupError(f"{path}: {explained(error, kind)}") from None
