"""What a campaign may spend, and what is left: the section `[budget]`."""

import math
from dataclasses import dataclass
from typing import Self

from pydantic import model_validator

from campaign.settings.section import Amount, Count, Section

SHORTEST_JOB = 2.0  # seconds; less does not pay for starting a process


@dataclass(frozen=True)
class Spend:
    """What a campaign has used so far."""

    evaluations: int  # picked, whether finished or not
    core_seconds: float
    reserved: float  # core-seconds that running jobs may still be charged
    wall_seconds: float
    typical: float  # core-seconds of a finished evaluation


class Budget(Section):
    """Whichever of these is reached first ends the campaign.

    Attributes:
        evaluations: Distinct candidates, failed ones included.
        core_hours: Wall time times cores, over all attempts.
        wall_hours: The time that the campaign has been running, over all runs.
    """

    evaluations: Count | None = None
    core_hours: Amount | None = None
    wall_hours: Amount | None = None

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if not (self.evaluations or self.core_hours or self.wall_hours):
            raise ValueError("set evaluations, core_hours or wall_hours")
        return self

    def picks_left(self, picked: int) -> float:
        """Infinite if `evaluations` is not set."""
        return max(self.evaluations - picked, 0) if self.evaluations else math.inf

    def core_seconds_left(self, spend: Spend) -> float:
        """Infinite if `core_hours` is not set, and negative once it is overspent."""
        return 3600 * (self.core_hours or math.inf) - spend.core_seconds

    def wall_seconds_left(self, spend: Spend) -> float:
        """Infinite if `wall_hours` is not set, and negative once it is overspent."""
        return 3600 * (self.wall_hours or math.inf) - spend.wall_seconds

    def hours_to_come(self, spend: Spend, finished: int, cores: int) -> tuple[float, float] | None:
        """The core-hours and wall-hours still to come with this many cores, at the cost of an evaluation so far."""
        if not (finished and spend.core_seconds):
            return None
        by_count = self.picks_left(finished) * spend.core_seconds / finished
        by_cost = self.core_seconds_left(spend)
        hours = max(min(by_count, by_cost, self.wall_seconds_left(spend) * cores), 0) / 3600
        return hours, hours / max(min(cores, self.picks_left(finished)), 1)

    def allowance(self, spend: Spend, free_slots: int, cores: int) -> float:
        """Seconds that the next job may run, so that all jobs together cannot overshoot. Zero if too few."""
        left = (self.core_seconds_left(spend) - spend.reserved) / cores
        enough = max(SHORTEST_JOB, spend.typical / cores)
        # Near the end, one job that can finish is better than several that cannot.
        share = min(left, max(left / free_slots, 2 * enough))
        seconds = min(share, self.wall_seconds_left(spend))
        return seconds if seconds >= max(SHORTEST_JOB, enough / 2) else 0.0
