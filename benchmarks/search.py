"""Evaluations until 16 of the 19 lowest published barriers are found: search.py [FIRST_SEED LAST_SEED]"""

import sys
import tempfile
import time
from statistics import mean

from common import published, reference, space

from campaign import Campaign
from oracles import Table

TOP, WANTED, MOST = 3.4, 16, 200


def replay(seed: int) -> tuple[int, float]:
    """Evaluations needed, and seconds a round."""
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(
            folder,
            space=space("vaska"),
            oracle=Table(reference("barriers.csv")),
            objective={"minimize": "barrier"},
            budget={"evaluations": MOST},
            loop={"initial": 10, "batch": 5},
            seed=seed,
        )
        barriers, began = [], time.perf_counter()
        for round_ in campaign.rounds():
            barriers += [each.properties["barrier"] for each in round_.evaluations]
            if sum(barrier <= TOP for barrier in barriers) >= WANTED:
                break
        hits = [count for count, barrier in enumerate(barriers, 1) if barrier <= TOP]
        return hits[WANTED - 1] if len(hits) >= WANTED else MOST, (time.perf_counter() - began) / max(round_.number, 1)


first, last = map(int, sys.argv[1:] or [0, 9])
counts, seconds = zip(*map(replay, range(first, last + 1)), strict=True)
print(f"evaluations {counts}: mean {mean(counts):.1f}; {mean(seconds[1:]):.2f} s a round")
table = [float(row["barrier"]) for row in published().values()]
print(f"random picking expects {WANTED * (len(table) + 1) / (sum(each <= TOP for each in table) + 1):.0f}")
