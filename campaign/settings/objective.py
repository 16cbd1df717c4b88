"""What a campaign looks for: the section `[objective]`."""

import math
from typing import Self

from pydantic import Field, model_validator

from acquisition.criteria import Criterion
from campaign.settings.section import Names, Section


class Objective(Section):
    """The properties to optimise, and bounds on any, each in its own unit. Several objectives give a Pareto search.

    Attributes:
        minimize, maximize: A property, or several.
        window: For a property, the `(low, high)` that it should lie in.
        learn: Properties to model over the whole space. It combines with no other objective.
        at_least, at_most: Constraints, which a result must keep to be ranked.
    """

    minimize: Names = ()
    maximize: Names = ()
    window: dict[str, tuple[float, float]] = Field(default_factory=dict)
    learn: Names = ()
    at_least: dict[str, float] = Field(default_factory=dict)
    at_most: dict[str, float] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        objectives = self.objectives
        if not objectives:
            raise ValueError("name a property under minimize, maximize, window or learn")
        if len({objective.name for objective in objectives}) < len(objectives):
            raise ValueError("a property can have only one objective")
        if self.learn and len(self.learn) < len(objectives):
            raise ValueError("learn cannot be combined with other objectives")
        if any(low >= high for low, high in self.window.values()):
            raise ValueError("a window is [low, high], with low below high")
        for constraint in self.constraints:
            if constraint.low >= constraint.high:
                raise ValueError(f"at_least must be below at_most for {constraint.name}")
        return self

    @property
    def objectives(self) -> list[Criterion]:
        """One for each property under `minimize`, `maximize`, `window` and `learn`."""
        return [
            *(Criterion(name, "minimize") for name in self.minimize),
            *(Criterion(name, "maximize") for name in self.maximize),
            *(Criterion(name, "window", low, high) for name, (low, high) in self.window.items()),
            *(Criterion(name, "learn") for name in self.learn),
        ]

    @property
    def constraints(self) -> list[Criterion]:
        """One for each property under `at_least` or `at_most`."""
        return [
            Criterion(name, "constraint", self.at_least.get(name, -math.inf), self.at_most.get(name, math.inf))
            for name in self.at_least | self.at_most
        ]

    @property
    def criteria(self) -> list[Criterion]:
        """The objectives, then the constraints."""
        return self.objectives + self.constraints

    @property
    def names(self) -> list[str]:
        """The properties of the `criteria`, each once."""
        return list(dict.fromkeys(criterion.name for criterion in self.criteria))

    @property
    def single(self) -> Criterion | None:
        """The objective, if it is one property to minimize or maximize."""
        return self.objectives[0] if len(self.objectives) == 1 and (self.minimize or self.maximize) else None
