"""The Python interface. Each command is one method."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from campaign import loop
from campaign.commands import channels, dry_run, opening, telling
from campaign.config import FILE, read_config
from campaign.dispatch.backends import backend
from campaign.picking.picker import Picker
from campaign.picking.predictions import predictions
from campaign.picking.strategy import Strategy
from campaign.picking.surrogates import Surrogates
from campaign.results import ranking, summary, tables
from campaign.scheduler.cancelling import cancel
from campaign.scheduler.jobs import Jobs
from campaign.scheduler.requests import fulfil
from campaign.settings import Budget, Dispatch, Loop, Model, Objective
from campaign.space.pool import Pool
from campaign.space.protocol import SearchSpace
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import SetupError
from oracles.function import Function
from oracles.tables.oracle import read_outcomes
from oracles.task import LOWEST, Candidate, Oracle

if TYPE_CHECKING:
    import pandas as pd
    from ase import Atoms

    from campaign.report.analysis import Analysis

ALSO_PREDICTED = 3  # properties beside the objective's; each takes a fit of its own
COMPARED = 100  # evaluations of a replay, where the budget counts none
MOST_COMPARED = 200  # and at most, unless more are asked for


class Campaign:
    """A folder with `campaign.db` in it. If it has state, the campaign goes on from there.

    `space` is a `Space` of ligands or a `Library` of structures.
    `oracle` is an `Oracle`, or a function from a `Candidate` to a number or a mapping of numbers.
    The settings are the sections of `campaign.toml`, as their classes or as dicts.
    """

    def __init__(
        self,
        folder: str | Path,
        *,
        space: SearchSpace,
        oracle: Oracle | Callable[[Candidate], object],
        objective: Objective | dict[str, Any],
        budget: Budget | dict[str, Any],
        loop: Loop | dict[str, Any] | None = None,
        dispatch: Dispatch | dict[str, Any] | None = None,
        model: Model | dict[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.folder = Path(folder).resolve()
        self.space = space
        self.objective = Objective.model_validate(objective)
        self.budget = Budget.model_validate(budget)
        self.loop = Loop.model_validate(loop or {})
        self.dispatch = Dispatch.model_validate(dispatch or {})
        self.model = Model.model_validate(model or {})

        if not isinstance(oracle, Oracle):
            oracle = Function(oracle, self.objective.names)
        only = oracle.select(space.columns, self.objective.names, lambda names: space.find(names).complex)
        self.pool = Pool(space, only)
        opening.check_objective(self.objective, oracle, self.loop)
        opening.check_pool(self.pool, oracle)

        self.folder.mkdir(parents=True, exist_ok=True)
        self.store = Store(self.folder)
        self.oracle = channels.held(oracle, space, self.store)
        cache = opening.feature_cache(self.store)
        surrogates = Surrogates(self.pool, self.model, self.store.ligands(), cache, oracle.features, oracle.quantities)
        in_hours = bool(self.budget.core_hours or self.budget.wall_hours)
        self.strategy = Strategy(surrogates, self.pool, self.oracle, self.objective, self.loop, seed, in_hours)
        self._picker = Picker(self.store, self.strategy, self.budget)
        # Last, so that settings that are refused are not stored.
        sections = {"budget": self.budget, "loop": self.loop, "model": self.model, "dispatch": self.dispatch}
        opening.store_settings(self.store, space, self.oracle, self.objective, sections, seed)

    @classmethod
    def open(cls, folder: str | Path) -> Campaign:
        """The campaign that the folder's `campaign.toml` describes."""
        folder = Path(folder)
        config = read_config(folder)
        try:
            return cls(folder, **config.build(folder))
        except SetupError as error:
            names_a_file = re.search(r"\.(csv|tsv|txt|xlsx|db|xyz)\b", str(error))
            raise SetupError(str(error) if names_a_file else f"{folder / FILE}: {error}") from None

    def check(self) -> list[str]:
        """Lines on the space's size, what would fail, and the likely cost."""
        return list(dry_run.report(self.pool, self.oracle, self.budget, self.dispatch))

    def rounds(self) -> Iterator[loop.Round]:
        """Runs, and yields each round as it finishes. Jobs go on if you stop iterating."""
        return loop.rounds(self._jobs(), self._picker)

    def run(self) -> Evaluation | None:
        """Runs until the budget, the space or the stop rule ends it. Returns the best result, if there is one."""
        for _ in self.rounds():
            pass
        return ranking.best(self.objective, self.store.everything(), self.oracle.quantities)

    def ranked(self) -> list[Evaluation]:
        """The results that can be ranked, best first."""
        return ranking.ranked(self.objective, self.store.everything(), self.oracle.quantities)

    def status(self) -> summary.Status:
        """Progress, spend, the best so far and running jobs, as a dict. Another thread may call it during a run."""
        return summary.status(self.store)

    def results(self, provenance: bool = False) -> pd.DataFrame:
        """A row for each finished evaluation, in the order picked. `provenance` adds how and where it was made."""
        return _frame(tables.results(self.store, provenance=provenance))

    def channels(self) -> pd.DataFrame:
        """A row for each channel that was weighed, the one that counts included."""
        return _frame(tables.channels(self.store))

    def geometries(self, kind: str | None = None) -> list[Atoms]:
        """What the oracle found, such as each `ts` and `reactant`, with the properties in `info`."""
        from campaign.results.geometries import found

        return list(found(self.store, self.store.everything(), kind))

    def predict(self, top: int | None = None) -> pd.DataFrame:
        """Mean and sd of a new result for each candidate; with `top`, for that many, the best predicted first."""
        picks = self.store.everything()
        others = [name for name in tables.property_names(self.store, picks) if name not in self.objective.names]
        return predictions(self.strategy, picks, others[:ALSO_PREDICTED], top)

    def evaluate(self, *ligands: str) -> Evaluation:
        """One complex, named by a ligand per site, whatever the budget. A known result is not computed again."""
        return self._evaluate([self.space.find(ligands)])[0]

    def ask(self, count: int = 1, geometries: str | Path | None = None) -> pd.DataFrame:
        """Picks for you to evaluate and `tell`. They stay pending until then, and `run` leaves them alone.

        `geometries` is a folder for their start geometries.
        """
        channels.check_can_go_on(self.store)
        if geometries:
            Path(geometries).mkdir(parents=True, exist_ok=True)
        picks = self._picker.pick(count, "user")
        if geometries:
            from campaign.commands.starts import write_starts

            write_starts(self.strategy, self.store, picks, Path(geometries))
        return _frame((list(self.space.columns), [list(pick.ligands.values()) for pick in picks]))

    def tell(self, results: str | Path | pd.DataFrame) -> int:
        """Records a table of results, all or nothing. Returns how many rows were news."""
        if not isinstance(results, str | Path):
            with TemporaryDirectory() as folder:
                path = Path(folder) / "DataFrame"  # as errors will call it
                results.to_csv(path, index=False)
                return self.tell(path)
        channels.check_can_go_on(self.store)
        known = self.oracle.properties
        rows = read_outcomes(results, self.space.columns, known or self.objective.names, others=not known)
        return telling.tell(self.store, self.space, str(results), rows)

    def retract(self, *ligands: str, reason: str = "", undo: bool = False) -> Evaluation:
        """Takes back a wrong result. The complex stands as failed until `tell` or `retry` gives it another."""
        return telling.retract(self.store, self.space, ligands, reason, undo)

    def retry(self) -> list[Evaluation]:
        """Evaluates the failed complexes again, from new guesses."""
        jobs = self._jobs()
        failed = self.store.evaluations("status = 'failed'")
        with self.store.transaction():
            for pick in failed:
                self.store.reopen(pick.id)
                self.store.hand_to(pick.id, "request")
        return fulfil(jobs, [pick.key for pick in failed])

    def widen(self) -> int:
        """Makes the lowest channel count, in a campaign that is held to one. Returns how many picks that reopens.

        Each keeps the channel that it has, and `run` adds the others.
        """
        if any(refinement.running() for refinement in summary.refinements(self.store)):
            raise SetupError("`campaign refine` has jobs; let it finish them, or use `campaign cancel`, and try again")
        count = channels.widen(self.store, self.oracle)
        self.oracle = self.strategy.oracle = channels.along(self.oracle, LOWEST)
        return count

    def cancel(self) -> int:
        """Stops the running jobs, `refine`'s too, and with them the driver. They go on from their last steps later."""
        return sum(map(cancel, [self.store, *summary.refinements(self.store)]))

    def analysis(self) -> Analysis:
        """The report's tables and figures."""
        from campaign.report.analysis import Analysis

        return Analysis(self.strategy, self.store, self.budget)

    def report(self, figures: str | None = None, out: str | Path | None = None) -> Path:
        """Writes `report.html` in the campaign's folder, or else `out`, which is a file or a folder.

        With `figures`, which is svg, png or pdf, also a folder of those beside the page.
        """
        from campaign.report.report import page_path, write_report

        path = page_path(Path(out or self.folder))
        analysis = self.analysis()
        write_report(analysis, path)
        if figures:
            analysis.save_figures(path.parent / "figures", figures.lower())
        return path

    def compare(
        self,
        models: Sequence[str] = (),
        samplers: Sequence[str] = (),
        rules: Sequence[str] = (),
        seeds: int = 10,
        evaluations: int | None = None,
    ) -> pd.DataFrame:
        """Replays the table, or the results so far, changing one setting at a time. Writes `compare.html`.

        `rules` names acquisition functions. Returns the curves: see `Replay.curves`.
        """
        from campaign.commands.compare import name_and_features, variants
        from campaign.picking.replay import Replay
        from campaign.report.comparison import representation_plots, write_comparison

        replay = Replay.of(self.strategy, self.store.everything())
        evaluations = evaluations or min(self.budget.evaluations or COMPARED, MOST_COMPARED)
        curves = replay.curves(variants(self.strategy, models, samplers, rules), seeds, evaluations)
        features = [name for text in models for name in name_and_features(text)[1]]
        write_comparison(self.folder / "compare.html", replay, curves, representation_plots(replay, features))
        return curves

    def refine(self, level: str, top: int = 5) -> pd.DataFrame:
        """The `top` best again at another level of theory, at their stored geometries, in a database of their own."""
        from campaign.commands import refining

        self.store.check_writable()
        picks = refining.shortlist(self.store, self.oracle, self.ranked(), top)
        oracle = self.oracle.refinement(level, refining.sources(self.store, picks))
        refinement = Campaign(
            refining.folder_for(self.store, oracle),
            space=self.space,
            oracle=oracle,
            objective=Objective(minimize=(oracle.properties[0],)),
            budget=Budget(evaluations=top),
            dispatch=self.dispatch,
        )
        candidate_of = self.strategy.index.candidate_of
        digests = refining.digests(self.store, self.oracle, picks)
        refining.shelve_others(refinement.store, picks)
        outdated = refining.stale(refinement.store, self.store, picks, digests)
        if outdated:  # a job that is under way must end before it is redone
            refinement._evaluate([candidate_of(pick) for pick in outdated])
        refining.begin(refinement.store, picks, outdated, digests)
        refined = refinement._evaluate([candidate_of(pick) for pick in picks])
        return _frame(tables.results(refinement.store, list(map(refining.inheriting, refined, picks, strict=True))))

    def _evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        jobs = self._jobs()
        keys = [candidate.complex.key for candidate in candidates]
        with self.store.transaction():
            for candidate, key in zip(candidates, keys, strict=True):
                known = self.store.find(key)
                if not known:
                    self.store.add_pick(self.store.add_round("requested"), candidate, key, "request")
                elif known.status in (None, "stopped"):
                    self.store.reopen(known.id)
                    self.store.hand_to(known.id, "request")
        return fulfil(jobs, keys)

    def _jobs(self) -> Jobs:
        channels.check_can_go_on(self.store)
        if self.oracle.manual:
            raise SetupError("a manual oracle computes nothing; use `campaign ask`, then `campaign tell`")
        return Jobs(self.store, self.strategy, self.budget, self.dispatch, backend(self.dispatch.kind)(self.dispatch))


def _frame(table: tables.Rows) -> pd.DataFrame:
    import pandas as pd

    header, rows = table
    return pd.DataFrame(rows, columns=header)
