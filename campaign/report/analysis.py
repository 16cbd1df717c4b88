"""The report's tables. Each is worked out when first asked for, and is empty while there is too little to say."""

import logging
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from acquisition.criteria import dominated_by, eligible, miss, sought
from campaign.features import GRAPHS
from campaign.features.autocorrelations import PROPERTIES
from campaign.picking.predictions import predictions
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import Picks, check_modellable
from campaign.report import atlas, drawings, effects, trust
from campaign.results import ranking, summary, tables
from campaign.settings.budget import Budget
from campaign.store.store import Store
from oracles.errors import SetupError

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

log = logging.getLogger(__name__)

SHORTLIST = 10
FIELDS = "round", "status", "channel", "reason", "gradient_calls"  # of an evaluation, in the table of results
OUTLYING = 3.0  # standard deviations


def table(compute: Callable[[Analysis], pd.DataFrame | None]) -> cached_property[pd.DataFrame]:
    """A model that cannot be fitted costs one table, not the report."""

    def guarded(analysis: Analysis) -> pd.DataFrame:
        try:
            found = compute(analysis)
        except (RuntimeError, ValueError, SetupError) as error:
            fault = str(error)
            if not any(earlier in fault or fault in earlier for earlier in analysis.faults):
                log.warning("the report has no %s: %s", compute.__name__.replace("_", " "), fault)
                analysis.faults.append(fault)
            found = None
        return pd.DataFrame() if found is None else found

    TABLES.append(compute.__name__)
    return cached_property(guarded)


TABLES: list[str] = []


class Analysis:
    """Of the campaign as it stood when this was made. Tables about the model have a `property` column."""

    def __init__(self, strategy: Strategy, store: Store, budget: Budget) -> None:
        self.strategy, self.store, self.surrogates = strategy, store, strategy.surrogates
        self.objective, self.space = strategy.objective, strategy.pool.space
        with store.transaction("DEFERRED"):
            self.picks = [each for each in store.everything() if each.owner != "shelf"]
            self.status, self.expected = summary.status(store, budget), store.predictions()
        self.finished = [each for each in self.picks if each.status]
        self.best = ranking.ranked(self.objective, self.picks)[:SHORTLIST]
        self.names = list(dict.fromkeys([*self.objective.names, *tables.property_names(store, self.picks)]))
        self.faults: list[str] = []  # why tables are missing

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in TABLES}

    @cached_property
    def figures(self) -> dict[str, Figure]:
        from campaign.report.figures import figures

        return {each.name: each.figure for each in figures(self)}

    def save_figures(self, folder: str | Path, kind: str = "svg") -> list[Path]:
        """As `svg`, `png` or `pdf`. It needs Chrome or Chromium."""
        from campaign.report.plots import save

        return save(self.figures, Path(folder), kind)

    @cached_property
    def chance_of_better(self) -> float | None:
        """That anything without a result beats the best one. Nothing beats having no barrier."""
        if self.best and self.best[0].status == "barrierless":
            return None
        return self.strategy.outlook(self.finished) if self.objective.single else None

    @table
    def shortlist(self) -> pd.DataFrame:
        """The best results, in the columns of `Campaign.results`."""
        header, rows = tables.results(self.store, self.best)
        return pd.DataFrame(rows, columns=header)

    @table
    def predicted(self) -> pd.DataFrame | None:
        """The best that have no result yet."""
        if all(len(self._holding(name)) > 1 for name in self.objective.names):
            return predictions(self.strategy, self.picks, [], SHORTLIST, only_new=True)
        return None

    @table
    def results(self) -> pd.DataFrame:
        """With the spend so far, whether each is on the front, and why it was picked."""
        rows = [each.properties for each in self.finished]
        criteria = self.objective.criteria
        kept = set(eligible(criteria, rows))
        inside = {at for at in kept if not miss(criteria, rows[at])}
        barrierless = set(ranking.leading_barrierless(self.objective, self.finished))
        front = set()
        if len(sought(criteria)) > 1:
            front = barrierless | {at for at, ahead in dominated_by(criteria, rows).items() if not ahead}
        own = {
            "complex": [each.label for each in self.finished],
            "evaluations": range(1, len(rows) + 1),
            "core_hours": np.cumsum([each.core_seconds for each in self.finished]) / 3600,
            **{key: [getattr(it, key) for it in self.finished] for key in FIELDS},
            "why": atlas.why_picked(self.finished, self.expected),
            "within_limits": [at in kept or at in barrierless for at in range(len(rows))],
            "within_windows": [at in inside or at in barrierless for at in range(len(rows))],
            "on_front": [at in front for at in range(len(rows))],
            "d_hh_guess": [each.guesses.get("d_hh") for each in self.finished],
        }
        return pd.DataFrame(rows, columns=self.names, dtype=float).assign(**own)

    @table
    def learning_curve(self) -> pd.DataFrame | None:
        if self._validated.empty:
            return None
        return self._validated.groupby(["property", "size"]).error.agg(mae="mean", se="sem").reset_index()

    @table
    def cross_validation(self) -> pd.DataFrame | None:
        every = self._validated
        return None if every.empty else every[every["size"] == every.groupby("property")["size"].transform("max")]

    @table
    def coverage(self) -> pd.DataFrame | None:
        if (every := self.cross_validation).empty:
            return None
        return self._each(lambda name, _: trust.coverage(every[every.property == name]), trust.FEWEST)

    @table
    def outliers(self) -> pd.DataFrame | None:
        every = self.cross_validation
        return None if every.empty else every[every.error > OUTLYING * every.sd].sort_values("error", ascending=False)

    @table
    def ligand_effects(self) -> pd.DataFrame | None:
        return self._of_ligands(effects.ligand_effects)

    @table
    def interactions(self) -> pd.DataFrame | None:
        return self._of_ligands(effects.interactions)

    @table
    def with_and_without(self) -> pd.DataFrame | None:
        if self.space.of_ligands:
            return self._each(
                lambda name, own: effects.with_and_without(self.surrogates, own[:: len(own) // 600 + 1], name)
            )
        return None

    @table
    def importances(self) -> pd.DataFrame | None:
        features, depths = self.surrogates.features, range(4)
        representation = "fa3" if self.space.of_ligands else features.names[0]
        if self.space.chelates or callable(representation):
            return None
        representation = "natural" if representation in GRAPHS else representation
        labels = [f"{name}, {depth} bonds apart" for name in PROPERTIES for depth in depths]
        found = self._each(lambda name, own: effects.importances(self.surrogates, own, name, representation), 10)
        if found.empty:
            return found
        labels = labels if self.space.of_ligands else features.structural(representation).labels
        return found.assign(feature=[labels[at] for at in found.column]).drop(columns=["column", "example"])

    @table
    def fragments(self) -> pd.DataFrame | None:
        """Behind the most important Morgan bits."""
        if not self.space.of_ligands:
            return None
        found = self._each(lambda name, own: effects.importances(self.surrogates, own, name, "morgan2"), 10)
        if not found.empty:
            complexes = [self.surrogates.candidate_of(each).complex for each in found.pop("example")]
            found[["smiles", "svg"]] = [drawings.fragment(*it, 2) for it in zip(complexes, found.column, strict=True)]
        return found.rename(columns={"column": "bit"})

    @table
    def map(self) -> pd.DataFrame | None:
        if self.picks or self.space.of_ligands:  # a structure's features take time
            return atlas.positions(self.strategy, self.picks, atlas.why_picked(self.picks, self.expected))
        return None

    @table
    def failures_by_reason(self) -> pd.DataFrame:
        failed = [each for each in self.finished if each.status == "failed"]
        reasons = [
            re.sub(r"(?<![\w-])\d[\d.]*", "…", (it.reason or "no reason was given").split("; see ")[0]) for it in failed
        ]
        groups = pd.DataFrame({"reason": reasons, "example": [each.label for each in failed]}).groupby("reason").example
        return groups.agg(count="size", example="first").sort_values("count", ascending=False).reset_index()

    @table
    def failures_by_ligand(self) -> pd.DataFrame | None:
        if not self.space.of_ligands:
            return None
        pairs = [(name, each.status == "failed") for each in self.finished for name in set(each.ligands.values())]
        counts = (
            pd.DataFrame(pairs, columns=["ligand", "failed"]).groupby("ligand").failed.agg(failed="sum", tried="size")
        )
        counts = counts[counts.failed > 0].assign(share=counts.failed / counts.tried)
        return counts.sort_values(["share", "failed"], ascending=False).reset_index()

    @cached_property
    def _validated(self) -> pd.DataFrame:
        return self._each(lambda name, own: trust.cross_validation(self.surrogates, own, name), trust.FEWEST)

    @cached_property
    def _models(self) -> dict[str, Any]:
        return {name: self.surrogates.model(name, self.finished) for name in self.objective.names}

    def _holding(self, name: str) -> Picks:
        return [each for each in self.finished if name in each.properties]

    def _of_ligands(self, compute: Callable[..., pd.DataFrame]) -> pd.DataFrame | None:
        if self.space.of_ligands:
            return self._each(lambda name, own: compute(self.surrogates, own, self._models[name]))
        return None

    def _each(self, compute: Callable[[str, Picks], pd.DataFrame], fewest: int = 3) -> pd.DataFrame:
        """For each property of the objective that has enough results."""
        held = {name: own for name in self.objective.names if len(own := self._holding(name)) >= fewest}
        for name, picks in held.items():
            check_modellable(name, picks)
        parts = [compute(name, own).assign(property=name) for name, own in held.items()]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
