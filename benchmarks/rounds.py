"""Seconds to pick a round: rounds.py [peer pd_space library]. Run one part at a time for its peak memory."""

import resource
import tempfile
import time

from common import CAMPAIGNS, reference, space, run

import numpy as np
import pandas as pd
from replays import baybe, ours, palladium, timed, vaska

from campaign import Campaign, Space
from campaign.space.ligand_table import read_ligands
from oracles import Manual


def peer() -> None:
    known = vaska()
    own = timed(ours(known, {"minimize": "barrier"}, 0, loop={"initial": 95, "batch": 5}))
    theirs = timed(baybe(known, "barrier", True, 0, initial=95))
    print(f"five picks at about 100 results: {own:.2f} s; BayBE {theirs:.1f} s; {theirs / own:.0f} times")


def five_picks(whole: Space, results: pd.DataFrame, name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        parts = {"oracle": Manual(), "objective": {"maximize": name}, "budget": {"evaluations": 1000}}
        campaign = Campaign(folder, space=whole, **parts)
        campaign.tell(results)
        began = time.perf_counter()
        campaign.ask(5)
        seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{len(whole):,} complexes, {len(results)} results: {seconds:.1f} s, {peak:.2f} GB")
        found = campaign.predict(top=5)[f"{name}_mean"]
        if len(whole) < 1e6:
            every = campaign.predict()[f"{name}_mean"].nlargest(5)
            print("  the search finds", np.isin(every.round(9), found.round(9)).sum(), "of the five best predicted")


def pd_space() -> None:
    known = palladium()
    keys = [known.space.find(row).complex.key for row in known.frame[[*known.space.columns]].to_numpy()]
    five_picks(known.space, known.frame[~pd.Series(keys).duplicated()].sample(500, random_state=0), "gap")


def library() -> None:
    """No results exist for it, so the property is made up from the ligands' sizes."""
    sets = read_ligands(CAMPAIGNS / "vaska/ligands.csv") | read_ligands(reference("ligands.csv", "ligand_library"))
    whole, random = space(sets), np.random.default_rng(0)
    rows = [
        {**each, "y": sum(np.sin(len(it.numbers) / 9) for it in each.complex.ligands) + random.normal(0, 0.1)}
        for each in map(whole.at, whole.sample(500, random))
    ]
    five_picks(whole, pd.DataFrame(rows), "y")


if __name__ == "__main__":
    run(peer, pd_space, library)
