"""The section `[oracle]`: which class, and its arguments, which are checked against the class's own signature."""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, time
from inspect import Parameter
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ConfigDict, ValidationError, create_model

import oracles
from campaign.config.errors import explained
from campaign.settings import Objective
from campaign.settings.references import Reference, is_reference, locate, portable
from campaign.settings.section import Choice, Section
from oracles.errors import SetupError, one_of
from oracles.task import Oracle

STRICT = ConfigDict(extra="forbid", strict=True, arbitrary_types_allowed=True, protected_namespaces=())

type Parameters = Mapping[str, Parameter]


class OracleSection(Section):
    """Its keys beside `kind` are the arguments of the oracle's class, which loads only when it is built."""

    model_config = ConfigDict(extra="allow")

    kind: Choice

    def build(self, folder: Path, objective: Objective) -> Oracle:
        """The oracle. A class that has an argument `wanted` is given the objective's properties there."""
        oracle_class = self._class(folder)
        parameters = _named_parameters(oracle_class)
        implied = {"wanted": objective.names} if parameters.pop("wanted", None) else {}
        arguments = {
            key: _meant(value, parameters[key], folder) if key in parameters else value
            for key, value in self._written.items()
        }
        _check(arguments, parameters)
        if is_reference(self.kind):
            return _with_identity(oracle_class, self._identity(oracle_class, parameters, folder))(
                **implied, **arguments
            )
        oracle = oracle_class(**implied, **arguments)
        if hasattr(oracle, "path_in_campaign") and isinstance(arguments["path"], Path):
            oracle.path_in_campaign = portable(self._written["path"], folder)  # which identifies its file
        return oracle

    @property
    def _written(self) -> Mapping[str, Any]:
        return self.model_extra or {}

    def _class(self, folder: Path) -> type[Oracle]:
        if not is_reference(self.kind):
            return getattr(oracles, one_of(oracles.KINDS, self.kind, "[oracle] kind"))
        found = Reference.parse(self.kind, folder).load()
        if not (isinstance(found, type) and issubclass(found, Oracle)):
            raise SetupError(f'[oracle] kind {self.kind!r} is no subclass of Oracle; for a function, kind is "python"')
        return found

    def _identity(self, oracle_class: type[Oracle], parameters: Parameters, folder: Path) -> dict[str, Any]:
        """The user's class and its arguments. A built-in base class judges its own, such as `device`."""
        built_in = [base for base in oracle_class.__mro__ if base.__module__.startswith("oracles.")]
        judged = {"channel", *(key for base in built_in for key in inspect.signature(base).parameters)}
        identity: dict[str, Any] = {"class": Reference.parse(self.kind, folder).code_name}
        for key, parameter in parameters.items():
            value = self._written.get(key, parameter.default)
            if isinstance(value, str) and isinstance(_meant(value, parameter, folder), Path):
                value = portable(value, folder)
            if key not in judged:
                identity[f"argument {key}"] = _as_stored(value)
        return identity


def _named_parameters(oracle_class: type[Oracle]) -> dict[str, Parameter]:
    parameters = inspect.signature(oracle_class, eval_str=True).parameters
    variadic = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
    return {key: parameter for key, parameter in parameters.items() if parameter.kind not in variadic}


def _meant(value: object, parameter: Parameter, folder: Path) -> object:
    """What a string stands for, where an argument is a function, a path or a list."""
    if not isinstance(value, str):
        return value
    types = [get_origin(option) or option for option in (parameter.annotation, *get_args(parameter.annotation))]
    if Callable in types:
        return Reference.parse(value, folder)
    if Path in types and not re.match("https?://", value):
        return locate(folder, value)
    return [value] if Sequence in types else value


def _check(arguments: Mapping[str, object], parameters: Parameters) -> None:
    """Raises `SetupError` for an argument that is unknown, missing or of the wrong type."""
    fields: dict[str, Any] = {}
    for key, parameter in parameters.items():
        annotation = Any if parameter.annotation is Parameter.empty else parameter.annotation
        default = ... if parameter.default is Parameter.empty else parameter.default
        fields[key] = annotation, default
    model = create_model("Arguments", __config__=STRICT, **fields)
    try:
        model.model_validate(arguments)
    except ValidationError as error:
        raise SetupError(explained(error, model, "oracle")) from None


def _as_stored(value: object) -> object:
    """NaN as text, so that it equals itself; an object by its type's name, since its `repr` may hold an address."""

    def as_text(item: object) -> str:
        return str(item) if isinstance(item, Path | date | time) else type(item).__name__

    return json.loads(json.dumps(value, default=as_text), parse_constant=str)


def _with_identity(oracle_class: type[Oracle], added: Mapping[str, Any]) -> type[Oracle]:
    """A subclass whose identity also holds these, but for arguments that the class names there itself."""

    def identity(oracle: Oracle) -> dict[str, Any]:
        stated = oracle_class.identity(oracle)
        return {key: value for key, value in added.items() if key.removeprefix("argument ") not in stated} | stated

    members = {"identity": identity, "__module__": oracle_class.__module__, "__doc__": oracle_class.__doc__}
    return type(oracle_class.__name__, (oracle_class,), members)
