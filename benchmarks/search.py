"""Evaluations to the answer, on published tables: search.py [peers window failures costs] [--first SEED]"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from common import WORK, kept

import numpy as np
import pandas as pd
from replays import MOST, Known, baybe, needed, ours, palladium, vaska
from sklearn.linear_model import Ridge

LOWEST, TOP = {"minimize": "barrier"}, 3.4


def values(known: Known, objective: dict[str, Any], name: str, seed: int, **settings: Any) -> Iterator[list[float]]:
    return ([each.properties.get(name, np.nan) for each in it] for it in ours(known, objective, seed, **settings))


def against_baybe(known: Known, name: str, sign: int, top: int, wanted: int, seeds: Sequence[int]) -> None:
    losses = sign * known.frame.groupby([*known.space.columns])[name].mean()
    edge, objective = np.sort(losses)[top - 1] + 1e-9, {"minimize" if sign > 0 else "maximize": name}
    count = partial(needed, good=lambda value: sign * value <= edge, wanted=wanted)

    def theirs(seed: int) -> int:
        return count(each[name] for each in baybe(known, name, sign > 0, seed))

    report(f"{name}, ours", [count(values(known, objective, name, seed)) for seed in seeds])
    if not options.alone:
        peer = [kept(f"baybe/{name}-{seed}", partial(theirs, seed)) for seed in seeds]
        report(f"{name}, BayBE", peer)
    draws = [np.flatnonzero(np.random.default_rng(seed).permutation(losses) <= edge)[wanted - 1] + 1 for seed in seeds]
    report(f"{name}, random", draws)


def peers() -> None:
    against_baybe(vaska(), "barrier", 1, 19, 16, seeds(20))
    for name in ("gap", "polarisability"):
        against_baybe(palladium(), name, -1, 10, 8, seeds(5))


def greedy_ridge(frame: pd.DataFrame, target: float, seed: int) -> Iterator[list[float]]:
    hot = [pd.get_dummies(frame[site], dtype=float) for site in ("A1", "A2", "B", "C")]
    table, barriers = np.hstack([hot[0].add(hot[1], fill_value=0), *hot[2:]]), frame.barrier.to_numpy()
    taken = np.random.default_rng(seed).permutation(len(frame))[:5].tolist()
    yield barriers[taken].tolist()
    while True:
        off = abs(Ridge().fit(table[taken], barriers[taken]).predict(table) - target)
        off[taken] = np.inf
        taken.append(int(off.argmin()))
        yield [barriers[taken[-1]]]


def window() -> None:
    """Both from five initial picks, then one at a time."""
    known, counts = vaska(), {"ours": [], "greedy ridge": []}
    for target in np.arange(2, known.frame.barrier.max(), 2):
        first = partial(needed, good=lambda value: abs(value - target) <= 1, wanted=1)  # noqa: B023
        goal, loop = {"window": {"barrier": [target - 1, target + 1]}}, {"initial": 5, "batch": 1}
        counts["ours"].append(np.mean([first(values(known, goal, "barrier", it, loop=loop)) for it in seeds(10)]))
        counts["greedy ridge"].append(np.mean([first(greedy_ridge(known.frame, target, it)) for it in seeds(10)]))
    for name, each in counts.items():
        report(f"first hit by target, {name}", each)


def weighed(known: Known, wanted: int, measure: Callable[[Any], float], budget: dict[str, float]) -> None:
    for title, weigh in {"weighed": ["cost", "failure"], "blind": []}.items():
        totals = []
        for seed in seeds(20):
            rounds = ours(known, LOWEST, seed, loop={"initial": 10, "batch": 5, "weigh": weigh}, budget=budget)
            total = found = 0
            for pick in (each for round_ in rounds for each in round_):
                total, found = total + measure(pick), found + (pick.properties.get("barrier", np.inf) <= TOP)
                if found == wanted:
                    break
            totals.append(total)
        report(title, totals)


def rewritten(known: Known, frame: pd.DataFrame) -> Known:
    WORK.mkdir(parents=True, exist_ok=True)
    frame.to_csv(WORK / "table.csv", index=False)
    return Known(known.space, WORK / "table.csv")


def failures() -> None:
    """Failed evaluations until 16 of the top 19 are found, where the complexes that the table lacks fail."""
    known = vaska()
    sites, space = [*known.space.columns], known.space
    barriers = {space.find(row[:4]).complex.key: row[4] for row in known.frame[[*sites, "barrier"]].to_numpy()}
    every = [{**each, "barrier": barriers.get(each.complex.key)} for each in map(space.at, space.rows)]
    weighed(rewritten(known, pd.DataFrame(every)), 16, lambda pick: pick.status == "failed", {"evaluations": MOST})


def costs() -> None:
    """Core-hours until 10 of the top 19 are found, where 30 atoms cost one and cost grows as atoms to the 2.5."""
    known = vaska()
    atoms = [len(known.space.find(row).complex.species.numbers) for row in known.frame[[*known.space.columns]].values]
    priced = rewritten(known, known.frame.assign(core_seconds=3600 * (np.array(atoms) / 30) ** 2.5))
    weighed(priced, 10, lambda pick: pick.core_seconds / 3600, {"evaluations": MOST, "core_hours": 1e6})


def seeds(count: int) -> range:
    return range(options.first, options.first + count)


def report(title: str, counts: Sequence[float]) -> None:
    print(f"{title}: mean {np.mean(counts):.1f};", *(f"{each:.0f}" for each in counts), flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=["peers", "window", "failures", "costs"])
parser.add_argument("--first", type=int, default=0)
parser.add_argument("--alone", action="store_true", help="without BayBE")
if __name__ == "__main__":
    options = parser.parse_args()
    for part in options.parts:
        print(f"-- {part}")
        globals()[part]()
