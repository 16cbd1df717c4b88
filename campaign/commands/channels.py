"""Which channel a campaign's results stand for: one by name, or the lowest of all. The two are never mixed."""

import logging
from copy import copy

from campaign.results.summary import LEVELS
from campaign.space.protocol import SearchSpace
from campaign.store.records import CHANNEL, MIXED
from campaign.store.store import Store
from oracles.errors import SetupError
from oracles.files import slug
from oracles.task import LOWEST, Oracle, channel_named

log = logging.getLogger(__name__)


def held(oracle: Oracle, space: SearchSpace, store: Store) -> Oracle:
    """The oracle with its `channel` settled: the one asked for, else the stored campaign's, else the lowest."""
    stored = store.settings().get(CHANNEL) if store.next_round() else None
    names = oracle.channels(space.columns, space.symmetries)
    if oracle.channel:
        channel = channel_named(oracle.channel, names, "[oracle] channel")
    else:
        channel = stored or (LOWEST if names else "")
    widening = f"`campaign widen {store.folder}`"
    if stored and stored != channel:
        mend = "Take `channel` out of [oracle] to go on as before"
        if stored != LOWEST:
            mend += f"; after that, {widening} weighs all channels"
        raise SetupError(
            f"{store.folder} holds results that would no longer be comparable: the channel was {stored!r}, and is "
            f"now {channel!r}. {mend}"
        )
    if channel == MIXED:
        log.warning("each of these barriers is of one channel, and not all of the same; %s weighs them all", widening)
    elif channel not in ("", LOWEST) and not oracle.channel:
        log.warning(
            "this campaign goes on along %s, as its results are of that channel; %s weighs all", channel, widening
        )
    return along(oracle, channel) if channel else oracle


def along(oracle: Oracle, channel: str) -> Oracle:
    """A copy that is held to this channel."""
    oracle = copy(oracle)
    object.__setattr__(oracle, "channel", channel)  # the built-in oracles are frozen
    return oracle


def check_can_go_on(store: Store) -> None:
    """Raises `SetupError` if new results could not be compared with the stored ones."""
    if store.channel() == MIXED:
        raise SetupError(f"its barriers are of different channels; `campaign widen {store.folder}` lets it go on")


def widen(store: Store, oracle: Oracle) -> int:
    """Makes the lowest channel count from now on. Returns how many picks wait for their other channels."""
    with store.transaction():
        channel = store.channel()
        if channel in ("", LOWEST):
            raise SetupError("this campaign is not held to one channel")
        if store.running():
            raise SetupError(
                "jobs are running; let `campaign run` finish them, or use `campaign cancel`, and try again"
            )
        finished = [pick for pick in store.everything() if pick.status and not pick.blameless]
        for pick in finished:
            store.reopen_for_other_channels(pick)
            store.hand_to(pick.id, "user" if oracle.manual else "loop")
        store.set(CHANNEL, LOWEST)
        refined = store.folder / LEVELS
        if refined.exists():  # those stand for the one channel, so they are put aside
            refined.rename(store.folder / f"{LEVELS}-{slug(channel)}")
    return len(finished)
