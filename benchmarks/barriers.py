"""Whole barriers: barriers.py covered imidazole large absent real learning example hessians baseline"""

import io
import logging
import random
import shutil
import tarfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from common import CAMPAIGNS, WORK, kept, published, reference, space, run

from stock import three_steps

from campaign import Campaign
from campaign.scheduler.tasks import relatives
from oracles import Candidate, H2Activation, Task
from oracles.engines.xtb import borrow_openblas
from oracles.molecules.species import Species
from oracles.molecules.xyz import read_structure
from oracles.units import ANGSTROM, KCAL

LEARNED = 20
PUBLISHED = "B-C"  # the channel of the published barriers
SMALLEST, VASKA = ("PH3", "Cl", "PH3", "CO"), ("PPh3", "Cl", "PPh3", "CO")


def atoms(candidate: Candidate) -> int:
    return len(candidate.complex.species.numbers) + 2


def evaluate(
    group: str, candidate: Candidate, also: Sequence[str] = (), channel: str = PUBLISHED, **task: Any
) -> dict[str, Any]:
    name = f"{group}/{'-'.join(candidate.values())}"

    def compute() -> dict[str, Any]:
        (WORK / name).mkdir(parents=True, exist_ok=True)
        logging.basicConfig(filename=WORK / name / "log.txt", force=True, format="%(asctime)s %(message)s")
        logging.getLogger("oracles").setLevel(logging.INFO)
        borrow_openblas()  # as a job does
        began = time.process_time()
        outcome = H2Activation(also=also, channel=channel)(Task(candidate, WORK / name, **task))
        cost = {"calls": outcome.gradient_calls, "core_seconds": time.process_time() - began}
        return {
            "status": outcome.status,
            "reason": outcome.reason,
            "channel": outcome.channel,
            **outcome.properties,
            **cost,
        }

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
    compared(VASKA)


def covering() -> list[tuple[str, ...]]:
    """Drawn at random: one of up to 32 atoms for each B, with C in turn, and one of 46 to 48."""
    vaska, table, draw = space("vaska"), published(), random.Random(0)
    sizes = {names: atoms(vaska.find(names)) for names in sorted(table)}
    bs, cs = (sorted({names[at] for names in table}) for at in (1, 3))
    chosen = [
        draw.choice([names for names, size in sizes.items() if names[1::2] == (b, cs[at % 3]) and size <= 32])
        for at, b in enumerate(bs)
    ]
    return [*chosen, draw.choice([names for names, size in sizes.items() if 46 <= size <= 48])]


def covered() -> None:
    rows = [compared(names) for names in covering()]
    errors = [row["errors"] for row in rows if "errors" in row]
    summarise("published", rows)
    print("median errors:", *(round(median(map(abs, column)), 3) for column in zip(*errors, strict=True)))


def absent() -> None:
    """Ten drawn at random among those under 35 atoms that the published table lacks."""
    vaska = space("vaska")
    known = {vaska.find(names).complex.key for names in published()}
    lacking = [each for each in map(vaska.at, vaska.rows) if each.complex.key not in known and atoms(each) < 35]
    summarise("absent", [evaluate("absent", each) for each in random.Random(0).sample(lacking, 10)])


def real() -> Campaign:
    """The shipped example, computed anew. It goes on after any kill."""
    (folder := WORK / "vaska-small").mkdir(parents=True, exist_ok=True)
    shutil.copy(CAMPAIGNS / "vaska-small/ligands.csv", folder)
    toml = (CAMPAIGNS / "vaska-small/campaign.toml").read_text()
    (folder / "campaign.toml").write_text(toml + "\n[dispatch]\nworkers = 1\n")
    (campaign := Campaign.open(folder)).run()
    return campaign


def learning() -> None:
    """After that campaign's first 20: new complexes at random, from the predicted H-H distance and from 1.00 Å."""
    campaign = real()
    picks, small = campaign.store.everything(), campaign.space
    rows = [{"status": each.status, "calls": each.gradient_calls, "core_seconds": each.core_seconds} for each in picks]
    summarise("its first 20", rows[:LEARNED])
    summarise("its later ones", rows[LEARNED:])
    known = {each.key for each in picks}
    new = random.Random(0).sample([it for it in map(small.at, small.rows) if it.complex.key not in known], 8)
    wanted = [replace(picks[0], ligands=dict(each), key=each.complex.key) for each in new]
    guesses = campaign.strategy.surrogates.guesses(H2Activation.hints, wanted, picks[:LEARNED])
    folders = [[campaign.folder / it for it in relatives(each, picks[:LEARNED])] for each in wanted]
    for group, hints in {"predicted": guesses, "fixed": [{"d_hh": 1.0}] * len(new)}.items():
        tasks = zip(new, hints, folders, strict=True)
        summarise(group, [evaluate(group, each, hints=hint, relatives=own) for each, hint, own in tasks])


def example() -> None:
    """The shipped campaign beside the published barriers."""
    campaign = Campaign.open(shutil.copytree(CAMPAIGNS / "vaska-small", WORK / "shipped", dirs_exist_ok=True))
    names, errors = campaign.space.named.keys(), []
    table = {campaign.space.find(own).complex.key: row for own, row in published().items() if names >= set(own)}
    for each in (each for each in campaign.ranked() if each.key in table):
        errors.append(each.properties["barrier"] - float(table[each.key]["barrier"]))
        if abs(errors[-1]) > 1:
            gaps = below_published(campaign.folder / each.folder, table[each.key]["file"])
            print(f"{each}: error {errors[-1]:+.2f}; TS {gaps[0]:+.2f}, reactant {gaps[1]:+.2f}")
    within = sum(abs(each) <= 0.5 for each in errors)
    print(f"{len(errors)} are published: median error {median(map(abs, errors)):.2f}, {within} within 0.5")
    lowest = sorted(table, key=lambda key: float(table[key]["barrier"]))[:5]
    for key in lowest:
        print("published", *list(table[key].values())[:5], "| ours", campaign.store.find(key))
    print("best found:", *campaign.ranked()[:3], sep="\n  ")


def hessians() -> None:
    for names in ["PH3 Cl PH3 CO", "NH3 F NH3 CO", "PH3 Br NH3 CO"]:
        row = evaluate("hessian", space("quickstart").find(names.split()), also=["hessian"])
        print("  lowest wavenumbers:", *(WORK / row["name"] / "ts-wavenumbers.txt").read_text().split()[:3])


def stock_barrier() -> dict[str, float]:
    """Of the smallest complex. Needs geomeTRIC, and takes an hour."""
    return kept("baseline", lambda: three_steps(space("quickstart").find(SMALLEST).complex))


def baseline() -> None:
    ours, theirs = evaluate("cold", space("quickstart").find(SMALLEST)), stock_barrier()
    print("baseline:", theirs, f"\nratio: {theirs['core_seconds'] / ours['core_seconds']:.0f}")


if __name__ == "__main__":
    run(covered, imidazole, large, absent, real, learning, example, hessians, baseline)
