"""Committing rounds."""

import logging
import time
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Thread

from campaign.picking.strategy import Choice, Strategy
from campaign.settings.budget import Budget
from campaign.store.records import Evaluation, Owner
from campaign.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Proposal:
    """A choice for round `number` that is not yet in the store, and the wall-clock seconds that it took."""

    number: int
    choice: Choice
    seconds: float


@dataclass
class Picker:
    """Writes the strategy's choices to the store, as far as the budget allows."""

    store: Store
    strategy: Strategy
    budget: Budget

    def pick(self, count: int, owner: Owner) -> list[Evaluation]:
        """Commits a round of up to `count` picks: fewer, or none, once the budget or the space is used up."""
        while affordable := self.affordable(count):
            proposal = self.propose(self.store.everything(), affordable, self.store.next_round())
            with self.store.transaction():
                if self.store.next_round() == proposal.number:  # or another command has added a round meanwhile
                    return self.commit(proposal, owner)
        return []

    def affordable(self, count: int) -> int:
        """How many of `count` picks the budget has room for."""
        return int(min(count, self.budget.picks_left(self.store.spend().evaluations)))

    def propose(self, picks: list[Evaluation], count: int, number: int) -> Proposal:
        """Touches no store, so any thread may call it."""
        began = time.perf_counter()
        choice = self.strategy.choose(picks, count, number)
        return Proposal(number, choice, time.perf_counter() - began)

    def commit(self, proposal: Proposal, owner: Owner) -> list[Evaluation]:
        """Stores, as a round, those of its picks that are still new and affordable, and returns them."""
        store, choice = self.store, proposal.choice
        candidates = [self.strategy.pool.candidate(row) for row in choice.rows]
        with store.transaction():
            store.charge_overhead(self.strategy.features.cache.core_seconds())
            if choice.chance is not None:
                store.add_outlook(choice.chance)
            new = [index for index, candidate in enumerate(candidates) if not store.find(candidate.complex.key)]
            new = new[: self.affordable(len(new))]
            if not new:
                if choice.chance and not candidates:
                    log.info("no more picks: the chance that anything left is better is %.2g", choice.chance)
                return []
            number = store.add_round(choice.method, proposal.seconds, choice.note)
            for index in new:
                pick = store.add_pick(number, candidates[index], candidates[index].complex.key, owner)
                for name, means_and_sds in choice.predictions.items():
                    store.add_prediction(pick, name, *means_and_sds[index])
            return store.evaluations("round = ?", number)


@dataclass
class Background:
    """Picks for the loop in a thread, so that the driver goes on settling and starting jobs."""

    picker: Picker
    seconds: float = 0.0  # that the last round took
    future: Future[Proposal] | None = None
    _state: tuple = ()  # of the store, when the last round was begun

    def begin(self, count: int) -> bool:
        """False if there is nothing to pick: no budget, or nothing has changed since a round came back empty."""
        store = self.picker.store
        count = self.picker.affordable(count)
        state = store.version(), store.next_round(), store.counts()
        if not count or state == self._state:
            return False
        self._state = state
        self.future = Future()
        arguments = self.future, store.everything(), count, store.next_round()
        Thread(target=self._work, args=arguments, daemon=True).start()  # an executor would hold up Ctrl-C
        return True

    def collect(self) -> list[Evaluation]:
        """Commits the round that was begun, if it is ready, and returns its picks."""
        if not (self.future and self.future.done()):
            return []
        proposal = self.future.result()
        self.future = None
        self.seconds = proposal.seconds
        return self.picker.commit(proposal, "loop")

    def _work(self, future: Future[Proposal], picks: list[Evaluation], count: int, number: int) -> None:
        try:
            future.set_result(self.picker.propose(picks, count, number))
        except BaseException as error:
            future.set_exception(error)
