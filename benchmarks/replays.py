"""The reference tables, and three ways of picking through one: ours, BayBE's and chance."""

import re
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from common import reference, space

import numpy as np
import pandas as pd
from rdkit import Chem

from campaign import Campaign, Space
from campaign.store.records import Evaluation
from oracles import Table

INITIAL, BATCH, MOST = 10, 5, 200


@dataclass
class Known:
    space: Space
    path: Path

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.read_csv(self.path)


def vaska() -> Known:
    return Known(space("vaska"), reference("barriers.csv"))


def palladium() -> Known:
    ligands = reference("ligands.csv", "palladium")
    whole = Space("Pd", 2, "square-planar", ligands, ["L"] * 4, charges=[-1, 0, 1])
    return Known(whole, reference("properties.csv", "palladium"))


def ours(known: Known, objective: dict[str, Any], seed: int, **settings: Any) -> Iterator[Sequence[Evaluation]]:
    """Round by round, through a real campaign and its database."""
    with tempfile.TemporaryDirectory() as folder:
        parts = {"budget": {"evaluations": MOST}, "loop": {"initial": INITIAL, "batch": BATCH}} | settings
        campaign = Campaign(
            folder, space=known.space, oracle=Table(known.path), objective=objective, seed=seed, **parts
        )
        for round_ in campaign.rounds():
            yield round_.evaluations


def baybe(known: Known, name: str, minimize: bool, seed: int, initial: int = INITIAL) -> Iterator[pd.DataFrame]:
    """With its defaults, and substance descriptors for the ligands."""
    import baybe
    from baybe.parameters import SubstanceParameter
    from baybe.searchspace import SearchSpace
    from baybe.targets import NumericalTarget

    warnings.simplefilter("ignore")
    baybe.active_settings.random_seed = seed
    sites = list(known.space.columns)
    smiles = {key: re.sub(r":1\]", "]", ligand.smiles) for key, ligand in known.space.named.items()}
    # To BayBE, linkage isomers such as NCS and SCN can be one molecule; an isotope tells them apart.
    canonical = [*map(Chem.CanonSmiles, smiles.values())]
    for key in [key for at, key in enumerate(smiles) if canonical[at] in canonical[:at]]:
        smiles[key] = smiles[key].replace("C", "[13C]", 1)
    parameters = [SubstanceParameter(site, {key: smiles[key] for key in known.frame[site].unique()}) for site in sites]
    campaign = baybe.Campaign(
        SearchSpace.from_dataframe(known.frame[sites], parameters),
        NumericalTarget(name, minimize=minimize).to_objective(),
    )
    size = initial
    while True:
        measured = campaign.recommend(size).merge(known.frame[[*sites, name]], on=sites).drop_duplicates(sites)
        campaign.add_measurements(measured)
        yield measured
        size = BATCH


def needed(rounds: Iterator[Sequence[float]], good: Any, wanted: int) -> int:
    """Evaluations until `wanted` values are `good`; a search that never gets there counts as MOST."""
    values = (value for each in rounds for value in each)
    hits = (count for count, value in enumerate(islice(values, MOST), 1) if good(value))
    return next(islice(hits, wanted - 1, None), MOST)


def timed(rounds: Iterator[Any], count: int = 3) -> float:
    """Median seconds of a round, after the seeds and a warm-up."""
    moments = [time.perf_counter() for _ in islice(rounds, count + 2)]
    return float(np.median(np.diff(moments)[1:]))
