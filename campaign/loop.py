"""The protocol: seed, fit, pick, dispatch, record.

`campaign.picking` decides which complexes to pick, and `campaign.scheduler` runs their jobs and does the waiting.
"""

from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from campaign.picking.picker import Picker
from campaign.results import ranking
from campaign.scheduler.jobs import Jobs
from campaign.scheduler.scheduler import Scheduler, as_driver
from campaign.store.records import Evaluation


@dataclass(frozen=True)
class Round:
    """Picks that were made together, once all of them have finished."""

    number: int  # from 0
    method: str  # the sampler or acquisition function that picked them
    evaluations: Sequence[Evaluation]
    best: Evaluation | None  # of the whole campaign so far; it may be barrierless, and then has no properties


def rounds(jobs: Jobs, picker: Picker) -> Iterator[Round]:
    """Yields each round as it finishes, until nothing is running and nothing more may start."""
    return as_driver(jobs, _protocol(jobs, picker))


def _protocol(jobs: Jobs, picker: Picker) -> Generator[Round]:
    """The steps overlap: jobs run while the model is fitted, so each pass first sees to the picks of earlier ones."""
    settings = picker.strategy.loop
    with Scheduler.resumed(jobs, picker) as scheduler:
        while True:
            scheduler.record()
            scheduler.dispatch()

            if finished := _finished(picker, scheduler.close_rounds()):
                with scheduler.interrupted():
                    yield from finished
                continue  # anything may have happened meanwhile

            if room := scheduler.room():
                if scheduler.retry_failures():
                    continue
                seeds_missing = settings.initial - picker.store.spend().evaluations
                if seeds_missing > 0:  # seed, all in one round: a sampler picks while there is too little to fit
                    scheduler.fit_and_pick(seeds_missing)
                else:
                    scheduler.fit_and_pick(settings.batch or room)

            if not scheduler.wait():
                return


def _finished(picker: Picker, numbers: Collection[int]) -> list[Round]:
    """The rounds of these numbers that have any result."""
    if not numbers:
        return []
    picks = picker.store.everything()
    best = ranking.best(picker.strategy.objective, picks, picker.strategy.oracle.quantities)
    done = [pick for pick in picks if pick.round in numbers and pick.status]
    finished = []
    for number, group in groupby(done, lambda pick: pick.round):
        evaluations = list(group)
        finished.append(Round(number, evaluations[0].method, evaluations, best))
    return finished
