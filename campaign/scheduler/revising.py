"""Going back on earlier picks: putting off those that no longer fit, and trying failures again."""

import logging
from itertools import compress

from campaign.picking.strategy import Strategy
from campaign.settings.budget import Budget
from campaign.store.store import Store

log = logging.getLogger(__name__)

RECONSIDERED = 200  # of the latest failures, since each costs a prediction before every round


def shelve(store: Store, strategy: Strategy, budget: Budget) -> None:
    """Puts off the loop's waiting picks that the space or the budget no longer holds, and takes back those it does."""
    with store.transaction():
        paid_for = {attempt.pick for attempt in store.running()} | set(store.reopened())
        unfinished = store.evaluations("status IS NULL AND owner IN ('loop', 'shelf')")
        idle = [pick for pick in unfinished if pick.id not in paid_for]
        picks_left = budget.picks_left(store.spend().evaluations - sum(pick.owner == "loop" for pick in idle))
        for pick, allowed in zip(idle, strategy.pool.space.allows(strategy.index.rows_of(idle)), strict=True):
            if allowed and picks_left > 0:
                picks_left -= 1
                store.hand_to(pick.id, "loop")
            else:
                store.hand_to(pick.id, "shelf")


def retry_from_new_guesses(store: Store, strategy: Strategy) -> set[int]:
    """Reopens, once each, the failed searches whose guess the model has since moved away from.

    Returns the numbers of their rounds.
    """
    hints = strategy.oracle.hints
    picks = store.everything() if hints else []
    failures = [
        pick
        for pick in picks
        if pick.failure == "chemistry" and pick.try_ == 1 and pick.owner == "loop" and pick.gradient_calls
    ][-RECONSIDERED:]
    allowed = strategy.pool.space.allows(strategy.index.rows_of(failures))
    new_guesses = strategy.surrogates.guesses(hints, failures, picks)
    rounds = set()
    for pick, guesses in compress(zip(failures, new_guesses, strict=True), allowed):
        if any(abs(guesses[name] - pick.guesses[name]) > hint.matters for name, hint in hints.items()):
            log.info("#%d %s gets another try: the guess has changed", pick.id, pick.label)
            with store.transaction():
                store.reopen(pick.id)
            rounds.add(pick.round)
    return rounds
