"""An estimate of the core-hours to find 16 of the 19 lowest barriers, against BayBE driving the stock protocol.

Each replay's picks are costed by size. Ours take as many steps' time as the shipped campaign's did at that position.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from common import CAMPAIGNS, kept

import numpy as np
from replays import MOST, baybe, ours, vaska
from step import step
from stock import LEVEL

from campaign.store.store import Store

SIZES = ["PH3 Cl PH3 CO", "imidazole F imidazole CO", "PMe3 Cl PMe3 CO"]
BASELINE_CALLS = 83  # by `barriers.py baseline`, on the smallest complex; its Hessian is left out
LEARNED, SEEDS = 20, range(5)

known = vaska()
barriers = dict(
    zip(known.frame[[*known.space.columns]].itertuples(index=False, name=None), known.frame.barrier, strict=True)
)


def functions(names: Sequence[str]) -> int:
    return sum(map(LEVEL.functions, [*known.space.find(names).complex.species.numbers, 1, 1]))


def until_found(picks: Iterator[Sequence[str]]) -> list[Sequence[str]]:
    taken, found = [], 0
    for names in islice(picks, MOST):
        taken.append(names)
        if (found := found + (barriers[tuple(names)] <= 3.4)) == 16:
            break
    return taken


def by_baybe(seed: int) -> list[Sequence[str]]:
    rounds = baybe(known, "barrier", True, seed)
    return until_found(row for each in rounds for row in each[[*known.space.columns]].to_numpy().tolist())


def by_us(seed: int) -> list[Sequence[str]]:
    return until_found(
        [*each.ligands.values()] for round_ in ours(known, {"minimize": "barrier"}, seed) for each in round_
    )


peer = [kept(f"baybe/picks-{seed}", partial(by_baybe, seed)) for seed in SEEDS]
sizes, tuned, stock = np.log([kept(f"step/{each}", partial(step, each.split())) for each in SIZES]).T
power = np.polyfit(sizes, tuned, 1)[0]
their_power = min(np.polyfit(sizes, stock, 1)[0], power)  # so that extrapolating does not flatter us
print(f"a step grows as functions to the {power:.2f}; stock's is taken as {their_power:.2f}")


def our_step(names: Sequence[str]) -> float:
    return np.exp(tuned[-1] + power * (np.log(functions(names)) - sizes[-1]))


def their_barrier(names: Sequence[str]) -> float:
    return BASELINE_CALLS * np.exp(stock[-1] + their_power * (np.log(functions(names)) - sizes[-1]))


paid = [([*each.ligands.values()], each.core_seconds) for each in Store(CAMPAIGNS / "vaska-small").everything()]
steps = []
for title, own in {"the first 20": paid[:LEARNED], "later ones": paid[LEARNED:]}.items():
    steps.append(np.mean([seconds / our_step(names) for names, seconds in own]))
    ratio = np.median([their_barrier(names) / seconds for names, seconds in own])
    print(f"{title}: {steps[-1]:.0f} steps' time a barrier; a median {ratio:.0f} times cheaper than the baseline")
picks = [*map(by_us, SEEDS)]
own = np.mean([sum(steps[at >= LEARNED] * our_step(names) for at, names in enumerate(each)) for each in picks]) / 3600
theirs = np.mean([sum(map(their_barrier, each)) for each in peer]) / 3600
print(f"ours: {np.mean([*map(len, picks)]):.0f} picks, {own:.1f} core-hours")
print(
    f"BayBE and stock: {np.mean([*map(len, peer)]):.0f} picks, {theirs:.0f} core-hours; {theirs / own:.0f} times more"
)
