"""Core-seconds and peak memory of every command, start-up included: at 150 and 1,500 results, and a large report."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import CAMPAIGNS, reference

import numpy as np
import pandas as pd
from scale import made_up

from campaign import Campaign


def timed(*arguments: object) -> str:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, "-m", "campaign", *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss / 1e6:.2f} GB"


def with_results(count: int) -> dict[str, str]:
    table = pd.read_csv(reference("barriers.csv")).sample(frac=1, random_state=0)
    with tempfile.TemporaryDirectory() as name:
        folder, names = Path(name), table[["A1", "B", "A2", "C"]].iloc[-1]
        table[:count].to_csv(folder / "told.csv", index=False)
        shutil.copy(CAMPAIGNS / "vaska/ligands.csv", folder)
        toml = (CAMPAIGNS / "vaska/campaign.toml").read_text().replace("= 150", f"= {count + 11}")
        toml = toml.replace('"h2-activation"', f'"table"\npath = "{reference("barriers.csv")}"')
        (folder / "campaign.toml").write_text(toml + "batch = 5\n")
        lines = [
            ["tell", folder / "told.csv"],
            ["status"],
            ["results"],
            ["check"],
            ["evaluate", *names],
            ["retract", *names],
        ]
        lines += [["ask", "-n", 5], ["run"], ["predict"], ["report"], ["compare", "--seeds", 2, "--evaluations", 60]]
        return {"--help": timed("--help")} | {command: timed(command, folder, *rest) for command, *rest in lines}


def with_library(folder: Path) -> Path:
    """Vaska's space, with the 4,500 ligands of the library in set A."""
    tables = [CAMPAIGNS / "vaska/ligands.csv", reference("ligands.csv", "ligand_library")]
    pd.concat(map(pd.read_csv, tables)).to_csv(folder / "ligands.csv", index=False)
    toml = (CAMPAIGNS / "vaska/campaign.toml").read_text()
    (folder / "campaign.toml").write_text(toml.replace('"h2-activation"', '"manual"').replace('"barrier"', '"y"'))
    return folder


print(pd.DataFrame({count: with_results(count) for count in (150, 1500)}).to_string(), flush=True)
with tempfile.TemporaryDirectory() as place:
    campaign = Campaign.open(with_library(Path(place)))
    chosen = map(campaign.space.at, campaign.space.sample(10_000, np.random.default_rng(0))[:5000])
    campaign.tell(pd.DataFrame({**each, "y": made_up(each)} for each in chosen))
    print(f"report of 5,000 results among {len(campaign.space):,}:", timed("report", place), end="; ")
    print(f"{(Path(place) / 'report.html').stat().st_size / 1e6:.1f} MB")
