"""How a campaign picks: the section `[loop]`."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field

from campaign.settings.section import ONE_OR_MORE, Choice, Choices, Count, Section


class Loop(Section):
    """How the first candidates are spread, how the model picks the rest, and when to stop.

    Attributes:
        initial: The number of picks before a model takes over.
        batch: The size of synchronous rounds. Without it, each free worker gets a new pick.
        acquisition: The acquisition function, by name or the user's own. The default suits the objective.
        sampler, sample_in, metric: How the initial picks are spread, in which features, and by which distance.
        weigh: Whether a candidate's likely cost and its chance of failure count beside the objective.
        stop_chance: The campaign stops once the chance that anything left is better falls below this.
        stop_early: Whether the oracle may end a job that is out of contention.
    """

    initial: Count = 10
    batch: Count | None = None
    acquisition: Choice | Callable[..., Any] | None = None
    sampler: Choice = "farthest-point"
    sample_in: Choices = ()
    metric: Choice = "euclidean"
    weigh: Annotated[tuple[Literal["cost", "failure"], ...], ONE_OR_MORE] = ("cost", "failure")
    stop_chance: Annotated[float, Field(gt=0, lt=1)] | None = None
    stop_early: bool = False
