"""The surrogate model and what it sees: the section `[model]`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from campaign.settings.section import ONE_OR_MORE, Choice, Names, Section


class Moda(Section):
    """The settings of the molecular orbital descriptor, MODA. What is left out takes the descriptor's default."""

    basis: str | None = None
    guess: Choice | None = None
    orbitals: Choice | None = None


class Model(Section):
    """The surrogate model, its inputs, and any evidence beside the campaign's results.

    Attributes:
        surrogate: The model, by name or the user's own.
        features: Representations by name, or functions from a molecule to a vector. The default suits the model.
        kernel, groups, moda: The settings of the split kernel, for structures.
        descriptors: Columns of the ligand table for the model to use, or `{column: {ligand: number}}`.
        evidence: Result tables or other campaigns' folders that inform the model, and never count as results.
    """

    surrogate: Choice | Callable[..., Any] = "gp"
    features: Annotated[tuple[Choice | Callable[..., Any], ...], ONE_OR_MORE] = ()
    kernel: Literal["rbf", "laplacian"] = "rbf"
    groups: str | None = None
    moda: Moda = Moda()
    descriptors: Names | dict[str, dict[str, float]] = ()
    evidence: Annotated[tuple[Path, ...], ONE_OR_MORE] = ()
