"""The settings that `campaign.toml` and Python share."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from acquisition.criteria import Criterion
from campaign.settings.references import is_reference
from oracles.errors import spelt


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


def _listed(value: Any) -> Any:
    return (value,) if isinstance(value, str | Path) or callable(value) else value


Count = Annotated[int, Field(gt=0), BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(gt=0), BeforeValidator(_not_boolean)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Choice = Annotated[str, AfterValidator(lambda name: name if is_reference(name) else spelt(name))]
Choices = Annotated[tuple[Choice, ...], BeforeValidator(_listed)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Objective(Section):
    """Several properties give a Pareto search."""

    minimize: Names = ()
    maximize: Names = ()
    window: dict[str, tuple[float, float]] = {}
    learn: Names = ()
    at_least: dict[str, float] = {}
    at_most: dict[str, float] = {}

    @model_validator(mode="after")
    def _is_a_goal(self) -> Self:
        if not self.objectives:
            raise ValueError("name a property under minimize, maximize, window or learn")
        if len({goal.name for goal in self.objectives}) < len(self.objectives):
            raise ValueError("a property can have only one goal")
        if self.learn and len(self.learn) < len(self.objectives):
            raise ValueError("learn cannot be combined with other goals")
        if any(low >= high for low, high in self.window.values()):
            raise ValueError("a window is [low, high], with low below high")
        if crossed := [limit.name for limit in self.constraints if limit.low >= limit.high]:
            raise ValueError(f"at_least must be below at_most for {crossed[0]}")
        return self

    @property
    def objectives(self) -> list[Criterion]:
        return [
            *(Criterion(name, "minimize") for name in self.minimize),
            *(Criterion(name, "maximize") for name in self.maximize),
            *(Criterion(name, "window", *limits) for name, limits in self.window.items()),
            *(Criterion(name, "learn") for name in self.learn),
        ]

    @property
    def constraints(self) -> list[Criterion]:
        low, high = self.at_least, self.at_most
        return [
            Criterion(name, "constraint", low.get(name, -math.inf), high.get(name, math.inf)) for name in low | high
        ]

    @property
    def goals(self) -> list[Criterion]:
        return self.objectives

    @property
    def limits(self) -> list[Criterion]:
        return self.constraints

    @property
    def criteria(self) -> list[Criterion]:
        return self.objectives + self.constraints

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(goal.name for goal in self.criteria))

    @property
    def single(self) -> Criterion | None:
        """The goal, if it is one property to minimize or maximize."""
        return self.objectives[0] if len(self.objectives) == 1 and (self.minimize or self.maximize) else None


class Loop(Section):
    initial: Count = 10
    batch: Count | None = None
    acquisition: Choice | Callable[..., Any] | None = None
    sampler: Choice = "farthest-point"
    sample_in: Choices = ()
    metric: Choice = "euclidean"
    weigh: Annotated[tuple[Literal["cost", "failure"], ...], BeforeValidator(_listed)] = ("cost", "failure")
    stop_chance: Annotated[float, Field(gt=0, lt=1)] | None = None
    stop_early: bool = False


class Moda(Section):
    """What is left out takes the descriptor's default."""

    basis: str | None = None
    guess: Choice | None = None
    orbitals: Choice | None = None


class Model(Section):
    surrogate: Choice | Callable[..., Any] = "gp"
    features: Annotated[tuple[Choice | Callable[..., Any], ...], BeforeValidator(_listed)] = ()
    kernel: Literal["rbf", "laplacian"] = "rbf"
    groups: str | None = None
    moda: Moda = Moda()
    descriptors: Names | dict[str, dict[str, float]] = ()
    evidence: Annotated[tuple[Path, ...], BeforeValidator(_listed)] = ()


class Dispatch(Section):
    kind: Literal["local", "slurm", "dask"] = "local"
    workers: Count | None = None
    cores: Count = 1
    memory_gb: Amount | None = None
    hours: Amount | None = None
    gpus: Annotated[int, Field(ge=0)] = 0
    scheduler: str | None = None
    options: dict[str, Any] = {}

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.scheduler and self.kind != "dask":
            raise ValueError('scheduler is a setting of kind "dask"')
        if self.options and self.kind == "local":
            raise ValueError('options are for the kinds "slurm" and "dask"')
        if self.remote and not self.workers:
            raise ValueError("set workers: how many jobs the cluster may hold at a time")
        return self

    @property
    def remote(self) -> bool:
        return self.kind == "slurm" or bool(self.scheduler)

    @property
    def seconds(self) -> float:
        """That one attempt may run. A cluster wants a limit."""
        return 3600 * (self.hours or (4 if self.remote else math.inf))

    @property
    def slots(self) -> int:
        """By default as many jobs as there are cores and 2 GB shares of memory for."""
        cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return self.workers or max(1, min(cpus // self.cores, int(_usable_gb() / (self.memory_gb or 2))))

    @property
    def memory_mb(self) -> float:
        return 1000 * (self.memory_gb or (4 if self.remote else min(8 * self.cores, _usable_gb() / self.slots)))

    @property
    def requested_mb(self) -> int:
        """Of a batch system: a quarter more than the job plans with."""
        return math.ceil(1.25 * self.memory_mb)


def _usable_gb() -> float:
    return 0.6 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
