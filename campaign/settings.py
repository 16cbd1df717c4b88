"""The settings that `campaign.toml` and Python share."""

import os
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from acquisition.goal import Goal


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


Count = Annotated[int, Field(gt=0), BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_not_boolean)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Objective(Section):
    """Several properties give a Pareto search."""

    minimize: Names = ()
    maximize: Names = ()
    window: dict[str, tuple[float, float]] = {}
    learn: Names = ()

    @model_validator(mode="after")
    def _is_a_goal(self) -> Self:
        if not self.names:
            raise ValueError("name a property under minimize, maximize, window or learn")
        if len(set(self.names)) < len(self.names):
            raise ValueError("a property can have only one goal")
        if self.learn and len(self.learn) < len(self.names):
            raise ValueError("learn cannot be combined with other goals")
        if any(low >= high for low, high in self.window.values()):
            raise ValueError("a window is [low, high], with low below high")
        return self

    @property
    def goals(self) -> list[Goal]:
        return [
            *(Goal(name, "minimize") for name in self.minimize),
            *(Goal(name, "maximize") for name in self.maximize),
            *(Goal(name, "window", *limits) for name, limits in self.window.items()),
            *(Goal(name, "learn") for name in self.learn),
        ]

    @property
    def names(self) -> list[str]:
        return [goal.name for goal in self.goals]


class Loop(Section):
    initial: Count = 10
    batch: Count | None = None
    acquisition: str | Callable[..., Any] | None = None
    stop_early: bool = False


class Dispatch(Section):
    kind: Literal["local"] = "local"
    workers: Count | None = None
    cores: Count = 1
    memory_gb: Amount | None = None

    @property
    def slots(self) -> int:
        """By default as many jobs as there are cores and 2 GB shares of memory for."""
        cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return self.workers or max(1, min(cpus // self.cores, int(_usable_gb() / (self.memory_gb or 2))))

    @property
    def memory_mb(self) -> float:
        return 1000 * (self.memory_gb or min(8 * self.cores, _usable_gb() / self.slots))


def _usable_gb() -> float:
    return 0.6 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
