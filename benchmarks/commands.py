"""Core-seconds of every command and Python call, at 150 and at 1,500 results, and of a large report."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import CAMPAIGNS, reference, run

import numpy as np
import pandas as pd
from scale import made_up, timed

from campaign import Campaign, describe

SITES = ["A1", "B", "A2", "C"]
DIMERS = CAMPAIGNS / "radical-dimers/dimers.xyz"


def replay(folder: Path, count: int) -> list[str]:
    """Writes a campaign on Vaska's table, and results to tell it. Returns the ligands of another complex."""
    table = pd.read_csv(reference("barriers.csv")).sample(frac=1, random_state=0)
    table[:count].to_csv(folder / "told.csv", index=False)
    shutil.copy(CAMPAIGNS / "vaska/ligands.csv", folder)
    toml = (CAMPAIGNS / "vaska/campaign.toml").read_text().replace("= 150", f"= {count + 11}")
    toml = toml.replace('"h2-activation"', f'"table"\npath = "{reference("barriers.csv")}"')
    (folder / "campaign.toml").write_text(toml + "batch = 5\n")
    return [*table[SITES].iloc[-1]]


def by_size(measure: Callable[[Path, list[str]], dict[str, str]]) -> None:
    columns = {}
    for count in (150, 1500):
        with tempfile.TemporaryDirectory() as name:
            columns[count] = measure(Path(name), replay(Path(name), count))
    print(pd.DataFrame(columns).to_string(), flush=True)


def commands() -> None:
    """With start-up, and peak memory."""

    def measure(folder: Path, names: list[str]) -> dict[str, str]:
        lines = [["tell", folder / "told.csv"], ["status"], ["results"], ["geometries"], ["check"], ["cancel"]]
        lines += [["evaluate", *names], ["retract", *names], ["retry"], ["ask", "-n", 5], ["run"], ["predict"]]
        lines += [["report"], ["compare", "--seeds", 2, "--evaluations", 60]]
        found = {"--help": timed("--help"), "init": timed("init", folder / "new")}
        found["describe"] = timed("describe", DIMERS, "--with", "moda", "--out", folder / "out")
        return found | {command: timed(command, folder, *rest) for command, *rest in lines}

    by_size(measure)


def calls() -> None:
    """One after another on one `Campaign`. The first that needs a library pays for its import."""

    def measure(folder: Path, names: list[str]) -> dict[str, str]:
        moments, campaign = {"": time.process_time()}, Campaign.open(folder)
        moments["open"] = time.process_time()
        lines = [["tell", folder / "told.csv"], ["status"], ["results"], ["ranked"], ["geometries"], ["check"]]
        lines += [["cancel"], ["evaluate", *names], ["retract", *names], ["retry"], ["ask", 5], ["run"], ["predict"]]
        for method, *arguments in [*lines, ["report"], ["compare", (), (), (), 2, 60]]:
            getattr(campaign, method)(*arguments)
            moments[method] = time.process_time()
        assert campaign.analysis().tables
        moments["analysis().tables"] = time.process_time()
        describe(DIMERS, "moda")
        moments["describe"] = time.process_time()
        return dict(zip([*moments][1:], map("{:.2f} s".format, np.diff([*moments.values()])), strict=True))

    by_size(measure)


def large() -> None:
    """Vaska's space, with the 4,500 ligands of the library in set A."""
    with tempfile.TemporaryDirectory() as name:
        folder, tables = Path(name), [CAMPAIGNS / "vaska/ligands.csv", reference("ligands.csv", "ligand_library")]
        pd.concat(map(pd.read_csv, tables)).to_csv(folder / "ligands.csv", index=False)
        toml = (CAMPAIGNS / "vaska/campaign.toml").read_text()
        (folder / "campaign.toml").write_text(toml.replace('"h2-activation"', '"manual"').replace('"barrier"', '"y"'))
        campaign = Campaign.open(folder)
        chosen = map(campaign.space.at, campaign.space.sample(10_000, np.random.default_rng(0))[:5000])
        campaign.tell(pd.DataFrame({**each, "y": made_up(each)} for each in chosen))
        print(f"report of 5,000 results among {len(campaign.space):,}:", timed("report", folder), end="; ")
        print(f"{(folder / 'report.html').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    run(commands, calls, large)
