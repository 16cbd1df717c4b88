"""What a campaign may spend, and what is left."""

import math
from dataclasses import dataclass
from typing import Self

from pydantic import model_validator

from campaign.settings import Amount, Count, Section

SHORTEST_JOB = 2.0  # seconds; less is not worth starting a process for


@dataclass(frozen=True)
class Spend:
    evaluations: int  # picked, whether finished or not
    core_seconds: float
    reserved: float  # core-seconds that running jobs may still be charged
    wall_seconds: float
    typical: float  # core-seconds of a finished evaluation


class Budget(Section):
    """Whichever limit is reached first ends the campaign."""

    evaluations: Count | None = None
    core_hours: Amount | None = None
    wall_hours: Amount | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not (self.evaluations or self.core_hours or self.wall_hours):
            raise ValueError("set evaluations, core_hours or wall_hours")
        return self

    def picks_left(self, picked: int) -> float:
        return max(self.evaluations - picked, 0) if self.evaluations else math.inf

    def allowance(self, spend: Spend, free_slots: int, cores: int) -> float:
        """Seconds that the next job may run, so that all jobs together cannot overshoot. Zero if too few."""
        left = (3600 * (self.core_hours or math.inf) - spend.core_seconds - spend.reserved) / cores
        enough = max(SHORTEST_JOB, spend.typical / cores)
        # Near the end, one job that can finish is worth more than several that cannot.
        share = min(left, max(left / free_slots, 2 * enough))
        seconds = min(share, 3600 * (self.wall_hours or math.inf) - spend.wall_seconds)
        return seconds if seconds >= max(SHORTEST_JOB, enough / 2) else 0.0
