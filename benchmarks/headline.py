"""An estimate of the core-hours to find 16 of the 19 lowest barriers, against BayBE driving the stock protocol.

Each replay's picks are costed by size, from the measurements of barriers.py and step.py, which it runs if need be.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice

from common import kept, published

import barriers
import numpy as np
from replays import MOST, baybe, ours, vaska
from step import SIZES, step
from stock import LEVEL

SEEDS = range(5)
Names = Sequence[str]

known = cache(vaska)


def size(names: Names) -> float:
    """The logarithm of its basis functions, with H2."""
    return np.log(sum(map(LEVEL.functions, [*known().space.find(names).complex.species.numbers, 1, 1])))


def until_found(picks: Iterator[Names]) -> list[Names]:
    taken, found, table = [], 0, published()
    for names in islice(picks, MOST):
        taken.append(names)
        if (found := found + (float(table[tuple(names)]["barrier"]) <= 3.4)) == 16:
            break
    return taken


def by_baybe(seed: int) -> list[Names]:
    rounds = baybe(known(), "barrier", True, seed)
    return until_found(row for each in rounds for row in each[[*known().space.columns]].to_numpy().tolist())


def by_us(seed: int) -> list[Names]:
    rounds = ours(known(), {"minimize": "barrier"}, seed)
    return until_found([*each.ligands.values()] for round_ in rounds for each in round_)


def main() -> None:
    cold = {names: barriers.compared(names)["core_seconds"] for names in [*barriers.covering(), barriers.VASKA]}
    line = np.polyfit([*map(size, cold)], np.log([*cold.values()]), 1)
    sizes, _, stock = np.log([step(each) for each in SIZES]).T
    calls = barriers.stock_barrier()["gradient_calls"]  # its Hessian is left out
    print(f"a barrier with nothing learned grows as functions to the {line[0]:.2f}")

    def our_barrier(names: Names) -> float:
        return np.exp(np.polyval(line, size(names)))

    def their_barrier(names: Names) -> float:
        return calls * np.exp(np.interp(size(names), sizes, stock))

    ratios = [their_barrier(names) / seconds for names, seconds in cold.items()]
    print(f"with nothing learned: a median {np.median(ratios):.0f} times cheaper than the baseline")
    paid, shares = [([*it.ligands.values()], it.core_seconds) for it in barriers.real().store.everything()], []
    for title, own in {"the first 20": paid[: barriers.LEARNED], "later ones": paid[barriers.LEARNED :]}.items():
        shares.append(np.mean([seconds / our_barrier(names) for names, seconds in own]))
        ratio = np.median([their_barrier(names) / seconds for names, seconds in own])
        print(f"{title}: {shares[-1]:.2f} of that cost; a median {ratio:.0f} times cheaper than the baseline")

    def our_search(picks: Sequence[Names]) -> float:
        return sum(shares[at >= barriers.LEARNED] * our_barrier(names) for at, names in enumerate(picks))

    mine, peer = [*map(by_us, SEEDS)], [kept(f"baybe/picks-{seed}", partial(by_baybe, seed)) for seed in SEEDS]
    hours = np.mean([*map(our_search, mine)]) / 3600, np.mean([sum(map(their_barrier, it)) for it in peer]) / 3600
    for title, picks, spent in zip(["ours", "BayBE and stock"], [mine, peer], hours, strict=True):
        print(f"{title}: {np.mean([*map(len, picks)]):.0f} picks, {spent:.1f} core-hours")
    print(f"{hours[1] / hours[0]:.0f} times fewer")


if __name__ == "__main__":
    main()
