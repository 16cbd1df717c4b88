"""Reading `campaign.toml`."""

import difflib
import inspect
import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from datetime import date, time
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_origin

from pydantic import ConfigDict, Field, ValidationError, create_model

from campaign.settings import Choice, Count, Dispatch, Loop, Model, Names, Objective, Section
from campaign.settings.budget import Budget
from campaign.settings.references import Reference, is_reference, portable
from oracles.errors import SetupError, one_of
from oracles.task import Oracle

if TYPE_CHECKING:
    from campaign.space.space import Space

FILE = "campaign.toml"
STRICT = ConfigDict(extra="forbid", strict=True, arbitrary_types_allowed=True, protected_namespaces=())


class SpaceSection(Section):
    metal: str
    oxidation_state: int
    geometry: str
    ligands: str
    sites: list[str]
    charges: list[int] | None = None
    multiplicity: Count = 1
    exclude: tuple[Names, ...] = ()

    def build(self, folder: Path) -> Space:
        from campaign.space.space import Space

        return Space(ligands=locate(folder, self.ligands), **self.model_dump(exclude={"ligands"}))


class LibrarySection(Section):
    structures: str
    multiplicity: Count | None = None
    exclude: Names = ()

    def build(self, folder: Path) -> Space:
        from campaign.space.library import Library

        return Library(locate(folder, self.structures), self.multiplicity, self.exclude)


class OracleSection(Section):
    """Its other keys are the arguments of the oracle's class, which loads only when it is built."""

    model_config = ConfigDict(extra="allow")

    kind: Choice

    def build(self, folder: Path, objective: Objective) -> Oracle:
        made = self._class(folder)
        keys, given = dict(inspect.signature(made, eval_str=True).parameters), self._written
        known = {"wanted": objective.names} if keys.pop("wanted", None) else {}
        fields: dict[str, Any] = {
            key: (Any if it.annotation is it.empty else it.annotation, ... if it.default is it.empty else it.default)
            for key, it in keys.items()
            if it.kind not in (it.VAR_KEYWORD, it.VAR_POSITIONAL)
        }
        for key in given.keys() & fields:
            given[key] = _meant(given[key], fields[key][0], folder)
        arguments = create_model("Arguments", __config__=STRICT, **fields)
        try:
            arguments.model_validate(given)
        except ValidationError as error:
            raise SetupError(_explained(error, arguments, "oracle")) from None
        if is_reference(self.kind):
            made = _held_to(made, self._fixed(made, fields, folder))
        oracle = made(**known, **given)
        if self.kind == "table" and isinstance(given["path"], Path):
            oracle.path_in_campaign = portable(self._written["path"], folder)  # type: ignore[attr-defined]
        return oracle

    @property
    def _written(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def _fixed(self, made: type[Oracle], fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """The user's class and its arguments. A built-in base class judges its own, such as `device`."""
        built_in = [base for base in made.__mro__ if base.__module__.startswith("oracles.")]
        free = {"channel", *(key for base in built_in for key in inspect.signature(base).parameters)}
        fixed: dict[str, Any] = {"class": Reference.parse(self.kind, folder).code_name}
        for key, (annotation, default) in fields.items():
            value = self._written.get(key, default)
            if isinstance(value, str) and isinstance(_meant(value, annotation, folder), Path):
                value = portable(value, folder)
            if key not in free:
                fixed[f"argument {key}"] = _as_stored(value)
        return fixed

    def _class(self, folder: Path) -> type[Oracle]:
        import oracles

        if not is_reference(self.kind):
            return getattr(oracles, one_of(oracles.KINDS, self.kind, "[oracle] kind"))
        found = Reference.parse(self.kind, folder).load()
        if not (isinstance(found, type) and issubclass(found, Oracle)):
            raise SetupError(f'[oracle] kind {self.kind!r} is no subclass of Oracle; for a function, kind is "python"')
        return found


def _as_stored(value: Any) -> Any:
    """NaN as text, so that it equals itself; an object by its type's name, since its `repr` may hold an address."""
    text = json.dumps(value, default=lambda it: str(it) if isinstance(it, Path | date | time) else type(it).__name__)
    return json.loads(text, parse_constant=str)


def _held_to(made: type[Oracle], fixed: Mapping[str, Any]) -> type[Oracle]:
    """A subclass whose identity also holds these, but for arguments that the class names there itself."""

    def identity(oracle: Oracle) -> dict[str, Any]:
        stated = made.identity(oracle)
        return {key: value for key, value in fixed.items() if key.removeprefix("argument ") not in stated} | stated

    return type(made.__name__, (made,), {"identity": identity, "__module__": made.__module__, "__doc__": made.__doc__})


def _meant(value: Any, annotation: Any, folder: Path) -> Any:
    """What a string stands for, where an argument is a function, a path or a list."""
    if not isinstance(value, str):
        return value
    kinds = [get_origin(each) or each for each in (annotation, *get_args(annotation))]
    if Callable in kinds:
        return Reference.parse(value, folder)
    if Path in kinds and not re.match("https?://", value):
        return locate(folder, value)
    return [value] if Sequence in kinds else value


class Config(Section):
    seed: int = Field(0, ge=0)
    space: SpaceSection
    oracle: OracleSection
    objective: Objective
    budget: Budget
    loop: Loop = Loop()
    model: Model = Model()
    dispatch: Dispatch = Dispatch()

    def build(self, folder: Path) -> dict[str, Any]:
        """The arguments of `Campaign`, with every file that is named found in the folder."""

        def own(name: Any) -> Any:
            return Reference.parse(name, folder).load() if is_reference(name) else name

        model = {
            "surrogate": own(self.model.surrogate),
            "features": tuple(map(own, self.model.features)),
            "evidence": tuple(locate(folder, each) for each in self.model.evidence),
        }
        return dict(self) | {
            "space": self.space.build(folder),
            "oracle": self.oracle.build(folder, self.objective),
            "model": self.model.model_copy(update=model),
            "loop": self.loop.model_copy(update={"acquisition": own(self.loop.acquisition)}),
        }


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
    except FileNotFoundError, NotADirectoryError:
        raise SetupError(f"{path} does not exist; name a campaign's folder, or make one with `campaign init`") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise SetupError(f"{path}: {_explained(error, kind)}") from None


def _explained(errors: ValidationError, owner: Any, *within: str) -> str:
    # A misspelt key also shows as a missing one; the misspelling is the cause.
    error: Any = min(errors.errors(), key=lambda each: each["type"] != "extra_forbidden")
    section, *keys = within + error["loc"]
    where = f"[{section}] {keys[0]}" if keys else section if section == "seed" else f"[{section}]"
    if error["type"] == "extra_forbidden":
        *owners, key = error["loc"]
        for name in owners:
            owner = owner.model_fields[name].annotation
        known = list(owner.model_fields)
        close = difflib.get_close_matches(key.lower(), known, 1)
        mend = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}" if known else "remove it"
        return f"unknown key {key!r}{f' in [{section}]' if keys else ''}; {mend}"
    if error["type"] == "missing":
        return f"{where} is missing; add it"
    given = "" if isinstance(error["input"], dict) else f" = {error['input']!r}"
    return f"{where}{given}: {error['msg'].removeprefix('Value error, ')}"
