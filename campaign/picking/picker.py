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
    number: int
    choice: Choice
    seconds: float


@dataclass
class Picker:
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
        return int(min(count, self.budget.picks_left(self.store.spend().evaluations)))

    def propose(self, picks: list[Evaluation], count: int, number: int) -> Proposal:
        """Touches no store, so any thread may call it."""
        began = time.perf_counter()
        return Proposal(number, self.strategy.choose(picks, count, number), time.perf_counter() - began)

    def commit(self, proposal: Proposal, owner: Owner) -> list[Evaluation]:
        """Those of its picks that are still new and affordable."""
        store, choice = self.store, proposal.choice
        candidates = dict(enumerate(map(self.strategy.pool.candidate, choice.rows)))
        with store.transaction():
            store.charge_overhead(self.strategy.surrogates.features.cache.core_seconds())
            if choice.chance is not None:
                store.add_outlook(choice.chance)
            new = [at for at, each in candidates.items() if not store.find(each.complex.key)]
            if not (new := new[: self.affordable(len(new))]):
                if choice.chance and not candidates:
                    log.info("no more picks: the chance that anything left is better is %.2g", choice.chance)
                return []
            number = store.add_round(choice.method, proposal.seconds, choice.note)
            for at in new:
                pick = store.add_pick(number, candidates[at], candidates[at].complex.key, owner)
                for name, each in choice.predictions.items():
                    store.add_prediction(pick, name, *each[at])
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
        store, count = self.picker.store, self.picker.affordable(count)
        state = store.version(), store.next_round(), store.counts()
        if not count or state == self._state:
            return False
        self._state, self.future = state, Future()
        arguments = self.future, store.everything(), count, store.next_round()
        Thread(target=self._work, args=arguments, daemon=True).start()  # an executor would hold up Ctrl-C
        return True

    def collect(self) -> list[Evaluation]:
        if not (self.future and self.future.done()):
            return []
        proposal, self.future = self.future.result(), None
        self.seconds = proposal.seconds
        return self.picker.commit(proposal, "loop")

    def _work(self, future: Future[Proposal], picks: list[Evaluation], count: int, number: int) -> None:
        try:
            future.set_result(self.picker.propose(picks, count, number))
        except BaseException as error:
            future.set_exception(error)
