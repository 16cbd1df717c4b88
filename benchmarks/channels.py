"""Weighing both channels, beside converging each in full: channels.py phosphines drawn"""

import random
from typing import Any

from common import run, space

from barriers import evaluate

from oracles import Candidate
from oracles.task import LOWEST

CHANNELS = "B-C", "A1-A2"


def each_way(candidate: Candidate) -> dict[str, dict[str, Any]]:
    """From SMILES with nothing learned: the default, and then held to each channel."""
    return {name: evaluate(f"channels/{name}", candidate, channel=name) for name in (LOWEST, *CHANNELS)}


def phosphines() -> None:
    anions = {"Me": "[CH3-:1]", "H": "[H-:1]", "Cl": "[Cl-:1]"}
    small = space({"A": {"PH3": "[PH3:1]"}, "B": anions, "C": {"CO": "[C-:1]#[O+]"}})
    for name in anions:
        each_way(small.find(["PH3", name, "PH3", "CO"]))


def drawn() -> None:
    """Ten of the example's space, at random."""
    example = space("vaska-small")
    rows = [each_way(example.at(row)) for row in random.Random(0).sample(example.rows.tolist(), 10)]
    errors = [
        row[LOWEST]["barrier"] - min(row[name]["barrier"] for name in CHANNELS if "barrier" in row[name])
        for row in rows
        if "barrier" in row[LOWEST]
    ]
    print(f"{len(errors)} of {len(rows)} have a barrier; minus the lower held one:", *(f"{it:+.2f}" for it in errors))
    for cost in ("calls", "core_seconds"):
        ratios = [row[LOWEST][cost] / row["B-C"][cost] for row in rows]
        total = sum(row[LOWEST][cost] for row in rows) / sum(row["B-C"][cost] for row in rows)
        print(f"{cost}, as a multiple of B-C alone: {total:.2f} in all, {min(ratios):.2f} to {max(ratios):.2f} each")


if __name__ == "__main__":
    run(phosphines, drawn)
