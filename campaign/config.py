"""Reading `campaign.toml`."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from campaign.budget import Budget
from campaign.settings import Count, Dispatch, Loop, Model, Names, Objective, Section
from oracles.errors import SetupError

if TYPE_CHECKING:
    from campaign.space.space import Space
    from oracles.task import Oracle

FILE = "campaign.toml"
KEYS_OF_KIND = {
    "h2-activation": {"level", "also", "device", "max_steps", "rotamers", "calculator", "cheap_calculator"},
    "properties": {"level", "also", "device", "optimise", "single_point", "max_steps"},
    "coupling": {"level", "device"},
    "table": {"path"},
    "python": {"function"},
    "manual": set(),
}


class SpaceSection(Section):
    metal: str
    oxidation_state: int
    geometry: str
    ligands: str
    sites: list[str]
    charges: list[int] | None = None
    multiplicity: Count = 1
    exclude: tuple[Names, ...] = ()

    def build(self, folder: Path) -> "Space":
        from campaign.space.space import Space

        return Space(ligands=locate(folder, self.ligands), **self.model_dump(exclude={"ligands"}))


class LibrarySection(Section):
    structures: str
    multiplicity: Count | None = None
    exclude: Names = ()

    def build(self, folder: Path) -> "Space":
        from campaign.space.library import Library

        return Library(locate(folder, self.structures), self.multiplicity, self.exclude)


class OracleSection(Section):
    kind: Literal["h2-activation", "properties", "coupling", "table", "python", "manual"]
    level: str | None = None
    also: Names = ()
    device: Literal["cpu", "gpu"] = "cpu"
    max_steps: Count | None = None
    rotamers: bool = True
    optimise: bool | None = None
    single_point: str | None = None
    calculator: str | None = None
    cheap_calculator: str | None = None
    path: str | None = None
    function: str | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        own = KEYS_OF_KIND[self.kind]
        for key in self.model_fields_set - own - {"kind"}:
            raise ValueError(f"{key} is no setting of kind {self.kind!r}; remove it")
        for key in own & {"path", "function"} - self.model_fields_set:
            raise ValueError(f"kind {self.kind!r} needs {key}")
        return self

    def build(self, folder: Path, objective: Objective) -> "Oracle":
        import oracles
        from oracles.function import Function, Reference

        given = self.model_dump(exclude_unset=True, exclude={"kind"})
        for key in given.keys() & {"function", "calculator", "cheap_calculator"}:
            given[key] = Reference.parse(given[key], folder)
        if self.kind == "table":
            return oracles.Table(self.path if re.match("https?://", given["path"]) else locate(folder, given["path"]))
        if self.kind == "python":
            return Function(given["function"], objective.names)
        if self.kind == "properties":
            return oracles.Properties([*objective.names, *given.pop("also", ())], **given)
        return getattr(oracles, self.kind.title().replace("-", ""))(**given)


class Config(Section):
    seed: int = Field(0, ge=0)
    space: SpaceSection
    oracle: OracleSection
    objective: Objective
    budget: Budget
    loop: Loop = Loop()
    model: Model = Model()
    dispatch: Dispatch = Dispatch()


class LibraryConfig(Config):
    space: LibrarySection  # type: ignore[assignment]


def locate(folder: Path, path: str | Path) -> Path:
    return folder / Path(path).expanduser()


def read_config(folder: Path) -> Config:
    path = folder / FILE
    try:
        given = tomllib.loads(path.read_text("utf-8-sig"))
        kind = LibraryConfig if isinstance(given.get("space"), dict) and "structures" in given["space"] else Config
        return kind.model_validate(given)
    except (FileNotFoundError, NotADirectoryError):
        raise SetupError(f"{path} does not exist; name a campaign's folder, or make one with `campaign init`") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise SetupError(f"{path}: {_explained(first, kind)}") from None


def _explained(error: Any, kind: type[Config]) -> str:
    section, *keys = error["loc"]
    where = f"[{section}] {keys[0]}" if keys else section if section == "seed" else f"[{section}]"
    if error["type"] == "extra_forbidden":
        owner: Any = kind
        *within, key = error["loc"]
        for name in within:
            owner = owner.model_fields[name].annotation
        known = list(owner.model_fields)
        close = difflib.get_close_matches(key.lower(), known, 1)
        mend = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}"
        return f"unknown key {key!r}{f' in [{section}]' if keys else ''}; {mend}"
    if error["type"] == "missing":
        return f"{where} is missing; add it"
    given = "" if isinstance(error["input"], dict) else f" = {error['input']!r}"
    return f"{where}{given}: {error['msg'].removeprefix('Value error, ')}"
