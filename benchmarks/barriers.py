"""Whole barriers: barriers.py published | imidazole | large | absent | learning | example | hessians | baseline"""

import io
import logging
import random
import sys
import tarfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from common import CAMPAIGNS, WORK, kept, published, reference, space

from campaign import Campaign
from campaign.space.ligand_table import read_ligands
from campaign.store.store import Store
from oracles import Candidate, H2Activation, Task
from oracles.molecules.species import Species
from oracles.molecules.xyz import read_structure
from oracles.units import ANGSTROM, KCAL


def atoms(candidate: Candidate) -> int:
    return len(candidate.complex.species.numbers) + 2


def evaluate(group: str, candidate: Candidate, also: Sequence[str] = (), **task: Any) -> dict[str, Any]:
    name = f"{group}/{'-'.join(candidate.values())}"

    def compute() -> dict[str, Any]:
        (WORK / name).mkdir(parents=True, exist_ok=True)
        logging.basicConfig(filename=WORK / name / "log.txt", force=True, format="%(asctime)s %(message)s")
        logging.getLogger("oracles").setLevel(logging.INFO)
        began = time.process_time()
        outcome = H2Activation(also=also)(Task(candidate, WORK / name, **task))
        cost = {"calls": outcome.gradient_calls, "core_seconds": time.process_time() - began}
        return {"status": outcome.status, "reason": outcome.reason, **outcome.properties, **cost}

    row = kept(name, compute)
    shown = (f"{key} {round(value, 3) if isinstance(value, float) else value}" for key, value in row.items() if value)
    print(f"{name} ({atoms(candidate)} atoms):", ", ".join(shown), flush=True)
    return row | {"name": name}


def summarise(title: str, rows: Sequence[dict[str, Any]]) -> None:
    good = sum(row["status"] != "failed" for row in rows)
    calls, seconds = (median(row[key] for row in rows) for key in ("calls", "core_seconds"))
    print(f"{title}: {good} of {len(rows)} succeed; median {calls} calls and {seconds:.0f} core-seconds")


def below_published(folder: Path, stem: str) -> list[float]:
    """Our TS and reactant minus the published geometries, all at our level, in kcal/mol."""
    import ase.io

    gaps = []
    with tarfile.open(reference("geometries.tar.xz")) as archive:
        for ours, theirs in [("ts", "TS"), ("reactant", "complex")]:
            member = next(each for each in archive if f"coordinates_{theirs}/{stem}" in each.name)
            found = ase.io.read(io.StringIO(archive.extractfile(member).read().decode()), format="xyz")
            energy = H2Activation().engine(Species(found.numbers.tolist()), 4000)(found.positions * ANGSTROM)[0]
            gaps.append((read_structure(folder / f"{ours}.xyz").info["energy_hartree"] - energy) / KCAL)
    return gaps


def compared(names: tuple[str, ...]) -> dict[str, Any]:
    row, theirs = evaluate("published", space("vaska").find(names)), published()[names]
    if row["status"] == "ok":
        row["errors"] = [row[key] - float(theirs[key]) for key in ("barrier", "d_hh")]
        gaps = kept(f"{row['name']}/gaps", lambda: below_published(WORK / row["name"], theirs["file"]))
        print("  errors {:+.2f} kcal/mol, {:+.3f} Å; TS {:+.2f}, reactant {:+.2f}".format(*row["errors"], *gaps))
    return row


def imidazole() -> None:
    compared(("imidazole", "Cl", "imidazole", "CO"))


def large() -> None:
    """Vaska's complex itself."""
    compared(("PPh3", "Cl", "PPh3", "CO"))


def against_published() -> None:
    """Drawn at random: one of up to 32 atoms for each B, with C in turn, and one of 46 to 48."""
    vaska, table, draw = space("vaska"), published(), random.Random(0)
    sizes = {names: atoms(vaska.find(names)) for names in sorted(table)}
    bs, cs = (sorted({names[at] for names in table}) for at in (1, 3))
    chosen = [
        draw.choice([names for names, size in sizes.items() if names[1::2] == (b, cs[at % 3]) and size <= 32])
        for at, b in enumerate(bs)
    ]
    chosen.append(draw.choice([names for names, size in sizes.items() if 46 <= size <= 48]))
    rows = [compared(names) for names in chosen]
    errors = [row["errors"] for row in rows if "errors" in row]
    summarise("published", rows)
    print("median errors:", *(round(median(map(abs, column)), 3) for column in zip(*errors, strict=True)))


def absent() -> None:
    """Ten drawn at random among those under 35 atoms that the published table lacks."""
    vaska = space("vaska")
    known = {vaska.find(names).complex.key for names in published()}
    lacking = [each for each in map(vaska.at, vaska.rows) if each.complex.key not in known and atoms(each) < 35]
    summarise("absent", [evaluate("absent", each) for each in random.Random(0).sample(lacking, 10)])


def learning() -> None:
    """Vaska's space with ligands of up to 13 atoms: 20 picks as a user would get them, then 8 at random."""
    sets = read_ligands(CAMPAIGNS / "vaska/ligands.csv")
    small = space({name: [each for each in ligands if len(each.numbers) <= 13] for name, ligands in sets.items()})
    for evaluations, rule in [(20, None), (28, "random")]:
        campaign = Campaign(
            WORK / "learning",
            space=small,
            oracle=H2Activation(),
            objective={"minimize": "barrier"},
            budget={"evaluations": evaluations},
            loop={"acquisition": rule},
            dispatch={"workers": 1},
        )
        campaign.run()
    picks = campaign.store.everything()
    rows = [{"status": each.status, "calls": each.gradient_calls, "core_seconds": each.core_seconds} for each in picks]
    summarise("the first 20", rows[:20])
    summarise("after 20, from the predicted d_HH", rows[20:28])
    relatives = [campaign.folder / each.folder for each in picks[:20] if each.status == "ok"]
    later = [small.find(list(each.ligands.values())) for each in picks[20:28]]
    fixed = [evaluate("fixed", each, hints={"d_hh": 1.0}, relatives=relatives) for each in later]
    summarise("after 20, from 1.00 Å", fixed)


def example() -> None:
    """The shipped campaign beside the published barriers."""
    vaska, store, errors = space("vaska"), Store(CAMPAIGNS / "vaska-small"), []
    table = {vaska.find(names).complex.key: row for names, row in published().items()}
    for each in (each for each in store.everything() if each.properties and each.key in table):
        errors.append(each.properties["barrier"] - float(table[each.key]["barrier"]))
        if abs(errors[-1]) > 1:
            gaps = below_published(store.folder / each.folder, table[each.key]["file"])
            print(f"{each}: error {errors[-1]:+.2f}; TS {gaps[0]:+.2f}, reactant {gaps[1]:+.2f}")
    within = sum(abs(each) <= 0.5 for each in errors)
    print(f"{len(errors)} are published: median error {median(map(abs, errors)):.2f}, {within} within 0.5")


def hessians() -> None:
    for names in ["PH3 Cl PH3 CO", "NH3 F NH3 CO", "PH3 Br NH3 CO"]:
        row = evaluate("hessian", space("quickstart").find(names.split()), also=["hessian"])
        print("  lowest wavenumbers:", *(WORK / row["name"] / "ts-wavenumbers.txt").read_text().split()[:3])


def baseline() -> None:
    """The smallest complex, whole, by both. Needs geomeTRIC, and takes an hour."""
    from stock import three_steps

    candidate = space("quickstart").find(["PH3", "Cl", "PH3", "CO"])
    ours, theirs = evaluate("cold", candidate), kept("baseline", lambda: three_steps(candidate.complex))
    print("baseline:", theirs, f"\nratio: {theirs['core_seconds'] / ours['core_seconds']:.0f}")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (imidazole, large, absent, learning, example, hessians, baseline)}
    parts["published"] = against_published
    for part in sys.argv[1:] or sys.exit(__doc__):
        parts[part]()
