"""A campaign built in code, with its own oracle: run.py [FOLDER]. Stop it at any time; run it again to resume.

It looks for the complex whose ligands push most charge on to iridium, by one GFN2-xTB calculation each.
"""

import sys
from pathlib import Path

import numpy as np
from tblite.interface import Calculator

from campaign import Budget, Campaign, Loop, Objective, Space
from oracles import Candidate
from oracles.molecules.assembly import assemble

LIGANDS = {
    "A": {"PH3": "[PH3:1]", "PMe3": "C[P:1](C)C", "NH3": "[NH3:1]", "pyridine": "c1cc[n:1]cc1", "PF3": "F[P:1](F)F"},
    "B": {"F": "[F-:1]", "Cl": "[Cl-:1]", "SH": "[SH-:1]", "CN": "[C-:1]#N", "H": "[H-:1]", "Me": "[CH3-:1]"},
    "C": {"CO": "[C-:1]#[O+]", "CNMe": "[C-:1]#[N+]C"},
}


def metal_charge(candidate: Candidate) -> dict[str, float]:
    complex_ = candidate.complex
    xtb = Calculator("GFN2-xTB", np.array(complex_.species.numbers), assemble(complex_), complex_.charge)
    xtb.set("verbosity", 0)
    return {"metal_charge": round(xtb.singlepoint()["charges"][0], 4)}


if __name__ == "__main__":
    campaign = Campaign(
        sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent,
        space=Space("Ir", 1, "square-planar", LIGANDS, sites=["A", "B", "A", "C"]),
        oracle=metal_charge,
        objective=Objective(minimize="metal_charge"),
        budget=Budget(evaluations=18),
        loop=Loop(initial=6, batch=4),
    )
    for round_ in campaign.rounds():
        print(f"round {round_.number} ({round_.method}): the best so far is {round_.best}", file=sys.stderr)
    print(campaign.results().sort_values("metal_charge").to_string(index=False))
