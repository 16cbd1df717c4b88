"""The report's tables. Each is worked out when first asked for, and is empty while there is too little to say."""

import logging
import re
from collections.abc import Callable
from functools import cached_property, wraps

import numpy as np
import pandas as pd

from acquisition.criteria import dominated_by, eligible, miss, sought
from campaign.features import GRAPHS
from campaign.features.autocorrelations import PROPERTIES
from campaign.picking.predictions import predictions
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import Picks, check_modellable
from campaign.report import atlas, drawings, effects, trust
from campaign.report.effects import LigandSets
from campaign.results import ranking, summary, tables
from campaign.settings.budget import Budget
from campaign.space.space import Space
from campaign.store.store import Store
from campaign.surrogates import Model
from oracles.errors import SetupError
from oracles.molecules.complex import Complex
from oracles.quantities import Quantity, quantity_of

log = logging.getLogger(__name__)

SHORTLIST = 10
FIELDS = "round", "status", "channel", "reason", "gradient_calls"  # of an evaluation, in the table of results
OUTLYING = 3.0  # standard deviations; a sound result lies beyond them 3 times in 1,000
FEWEST_FOR_EFFECTS, FEWEST_FOR_BOOSTING = 3, 10  # results
MOST_FOR_VIOLINS = 600  # results; more would swell the page and hardly change a violin
AUTOCORRELATION_DEPTH, MORGAN_RADIUS = 3, 2  # bonds, of the features whose importance is shown

TABLES: list[str] = []  # the names of all that `table` has marked


def table(compute: Callable[[Findings], pd.DataFrame | None]) -> cached_property[pd.DataFrame]:
    """Marks a method as a table, which is empty if it returns None.

    A model that cannot be fitted costs one table, not the report.
    """

    @wraps(compute)
    def guarded(findings: Findings) -> pd.DataFrame:
        try:
            frame = compute(findings)
        except (RuntimeError, ValueError, SetupError) as error:
            fault = str(error)
            if not any(earlier in fault or fault in earlier for earlier in findings.faults):
                log.warning("the report has no %s: %s", compute.__name__.replace("_", " "), fault)
                findings.faults.append(fault)
            frame = None
        return pd.DataFrame() if frame is None else frame

    TABLES.append(compute.__name__)
    return cached_property(guarded)


class Findings:
    """Of the campaign as it stood when this was made.

    Tables about the model have a `property` column, and their numbers are in that property's unit.
    """

    def __init__(self, strategy: Strategy, store: Store, budget: Budget) -> None:
        self.strategy, self.store = strategy, store
        self.oracle = strategy.oracle
        self.objective = strategy.objective
        self.space = strategy.pool.space
        with store.transaction("DEFERRED"):
            self.picks = [pick for pick in store.everything() if pick.owner != "shelf"]
            self.status = summary.status(store, budget)
            self.predictions_at_picking = store.predictions()
        self.finished = [pick for pick in self.picks if pick.status]
        self.best = ranking.ranked(self.objective, self.picks, self.oracle.quantities)[:SHORTLIST]
        self.names = list(dict.fromkeys([*self.objective.names, *tables.property_names(store, self.picks)]))
        self.faults: list[str] = []  # why tables are missing
        # What is said of each ligand needs a space of ligands.
        self._sets = LigandSets(self.space, strategy.index) if isinstance(self.space, Space) else None

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """All of them, by name."""
        return {name: getattr(self, name) for name in TABLES}

    def quantity(self, name: str) -> Quantity:
        """What the oracle declares of a property."""
        return quantity_of(name, self.oracle.quantities)

    @cached_property
    def chance_of_better(self) -> float | None:
        """That anything without a result is better than the best one. Nothing is better than having no barrier."""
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
        if all(len(self._results_with(name)) > 1 for name in self.objective.names):
            return predictions(self.strategy, self.picks, [], SHORTLIST, only_new=True)
        return None

    @table
    def results(self) -> pd.DataFrame:
        """With the spend so far, whether each is on the Pareto front, and why it was picked.

        For each of the oracle's `hints`, a column that ends in `_guess` has the prediction that the job began from.
        """
        rows = [pick.properties for pick in self.finished]
        indices = range(len(rows))
        criteria = self.objective.criteria
        feasible = set(eligible(criteria, rows))
        in_windows = {index for index in feasible if not miss(criteria, rows[index])}
        barrierless = set(ranking.leading_barrierless(self.objective, self.finished, self.oracle.quantities))
        front = set()
        if len(sought(criteria)) > 1:
            front = barrierless | {index for index, count in dominated_by(criteria, rows).items() if not count}
        columns = {
            "complex": [pick.label for pick in self.finished],
            "evaluations": range(1, len(rows) + 1),
            "core_hours": np.cumsum([pick.core_seconds for pick in self.finished]) / 3600,
            **{field: [getattr(pick, field) for pick in self.finished] for field in FIELDS},
            "why": atlas.why_picked(self.finished, self.predictions_at_picking),
            "within_constraints": [index in feasible or index in barrierless for index in indices],
            "within_windows": [index in in_windows or index in barrierless for index in indices],
            "on_front": [index in front for index in indices],
            **{f"{name}_guess": [pick.guesses.get(name) for pick in self.finished] for name in self.oracle.hints},
        }
        return pd.DataFrame(rows, columns=self.names, dtype=float).assign(**columns)

    @table
    def learning_curve(self) -> pd.DataFrame | None:
        """The cross-validated mean absolute error, and its standard error, for each size of training set."""
        if self._validated.empty:
            return None
        return self._validated.groupby(["property", "size"]).error.agg(mae="mean", se="sem").reset_index()

    @table
    def cross_validation(self) -> pd.DataFrame | None:
        """Each result, as predicted by a model of the other folds."""
        validated = self._validated
        if validated.empty:
            return None
        return validated[validated["size"] == validated.groupby("property")["size"].transform("max")]

    @table
    def coverage(self) -> pd.DataFrame | None:
        """The share of results that each of the model's intervals holds."""
        validated = self.cross_validation
        if validated.empty:
            return None
        return self._by_property(lambda name, _: trust.coverage(validated[validated.property == name]), trust.FEWEST)

    @table
    def outliers(self) -> pd.DataFrame | None:
        """Results that lie far from what the others predict, the farthest first."""
        validated = self.cross_validation
        if validated.empty:
            return None
        return validated[validated.error > OUTLYING * validated.sd].sort_values("error", ascending=False)

    @table
    def ligand_effects(self) -> pd.DataFrame | None:
        """What each ligand does to a property, against its set's average."""
        if not (sets := self._sets):
            return None
        return self._by_property(lambda name, results: sets.effects(results, self._models[name]))

    @table
    def interactions(self) -> pd.DataFrame | None:
        """What two ligands do together, beyond the sum of their effects."""
        if not (sets := self._sets):
            return None
        return self._by_property(lambda name, results: sets.interactions(results, self._models[name]))

    @table
    def with_and_without(self) -> pd.DataFrame | None:
        """The computed values, split by whether they hold each ligand."""
        if not (sets := self._sets):
            return None
        return self._by_property(
            lambda name, results: sets.with_and_without(results[:: len(results) // MOST_FOR_VIOLINS + 1], name)
        )

    @table
    def importances(self) -> pd.DataFrame | None:
        """The features that gradient boosting leans on most: autocorrelations, or a library's first representation."""
        features = self.strategy.features
        if self._sets and self._sets.space.chelates:
            return None
        representation = f"fa{AUTOCORRELATION_DEPTH}" if self._sets else features.names[0]
        if not isinstance(representation, str):  # the user's own, whose columns have no labels
            return None
        if representation in GRAPHS:
            representation = "natural"
        important = self._important(representation)
        if important.empty:
            return None
        if self._sets:
            depths = range(AUTOCORRELATION_DEPTH + 1)
            labels = [f"{name}, {depth} bonds apart" for name in PROPERTIES for depth in depths]
        else:
            labels = list(features.structural(representation).labels)
        labelled = important.assign(feature=[labels[column] for column in important.column])
        return labelled.drop(columns=["column", "example"])

    @table
    def fragments(self) -> pd.DataFrame | None:
        """Behind the most important Morgan bits."""
        if not self._sets:
            return None
        important = self._important(f"morgan{MORGAN_RADIUS}")
        if important.empty:
            return None
        fragments = []
        for pick, bit in zip(important.pop("example"), important.column, strict=True):
            complex_ = self.strategy.index.candidate_of(pick).complex
            assert isinstance(complex_, Complex)
            fragments.append(drawings.fragment(complex_, bit, MORGAN_RADIUS))
        important[["smiles", "svg"]] = fragments
        return important.rename(columns={"column": "bit"})

    @table
    def map(self) -> pd.DataFrame | None:
        """The picks and a sample of the other candidates, laid out in `x` and `y`."""
        if not self.picks and not self._sets:  # a structure's features take time
            return None
        return atlas.positions(self.strategy, self.picks, atlas.why_picked(self.picks, self.predictions_at_picking))

    @table
    def failures_by_reason(self) -> pd.DataFrame:
        """Reasons that differ only in their numbers count as one."""
        failed = [pick for pick in self.finished if pick.status == "failed"]
        frame = pd.DataFrame(
            {"reason": [_gist(pick.reason) for pick in failed], "example": [pick.label for pick in failed]}
        )
        counts = frame.groupby("reason").example.agg(count="size", example="first")
        return counts.sort_values("count", ascending=False).reset_index()

    @table
    def failures_by_ligand(self) -> pd.DataFrame | None:
        """For each ligand of a failed complex, how many of its complexes failed and were tried."""
        if not self._sets:
            return None
        pairs = [(name, pick.status == "failed") for pick in self.finished for name in set(pick.ligands.values())]
        frame = pd.DataFrame(pairs, columns=["ligand", "failed"])
        counts = frame.groupby("ligand").failed.agg(failed="sum", tried="size")
        counts = counts[counts.failed > 0].assign(share=counts.failed / counts.tried)
        return counts.sort_values(["share", "failed"], ascending=False).reset_index()

    @cached_property
    def _validated(self) -> pd.DataFrame:
        return self._by_property(
            lambda name, results: trust.cross_validation(self.strategy, results, name), trust.FEWEST
        )

    @cached_property
    def _models(self) -> dict[str, Model]:
        """Of those properties of the objective that have enough results for one."""
        models = {name: self.strategy.surrogates.model(name, self.finished) for name in self.objective.names}
        return {name: model for name, model in models.items() if model}

    def _results_with(self, name: str) -> Picks:
        return [pick for pick in self.finished if name in pick.properties]

    def _important(self, representation: str) -> pd.DataFrame:
        return self._by_property(
            lambda name, results: effects.importances(self.strategy, results, name, representation),
            FEWEST_FOR_BOOSTING,
        )

    def _by_property(
        self, compute: Callable[[str, Picks], pd.DataFrame], fewest: int = FEWEST_FOR_EFFECTS
    ) -> pd.DataFrame:
        """The tables of each property of the objective that has at least `fewest` results, joined."""
        results = {name: self._results_with(name) for name in self.objective.names}
        names = [name for name in results if len(results[name]) >= fewest]
        for name in names:
            check_modellable(name, results[name])
        parts = [compute(name, results[name]).assign(property=name) for name in names]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _gist(reason: str | None) -> str:
    """A failure's reason, without its numbers and its pointer to a log."""
    return re.sub(r"(?<![\w-])\d[\d.]*", "…", (reason or "no reason was given").split("; see ")[0])
