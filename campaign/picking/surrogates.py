"""The models that a campaign's results give: of each property, of success and of cost."""

import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from acquisition.criteria import Criterion
from campaign import settings
from campaign.features import Features, check
from campaign.features.cache import Cache
from campaign.picking.evidence import own_descriptors, read_evidence
from campaign.picking.index import LigandIndex
from campaign.space.pool import Pool
from campaign.store.records import Evaluation
from campaign.surrogates import Data, Model, Surrogate, Trends, in_chunks, no_trends, surrogate_for
from oracles.quantities import LARGEST
from oracles.task import Hint, Oracle

log = logging.getLogger(__name__)

FEWEST_RESULTS = 2  # that a model is fitted to
BLUR = 0.12  # a result's extra sd in the model that picks, as a share of how far it falls short of the best
COST_EXPONENT = 2.2  # of the number of atoms, until costs have been measured
LUCK = 0.5  # the share of the variance of success that no model can explain
SIDE_RESULTS = 1000  # the latest, for the models of success and cost

Picks = Sequence[Evaluation]


def check_modellable(name: str, picks: Picks) -> None:
    """Raises `ValueError` for a value that would overflow. Formats 1 and 2 took any."""
    for pick in picks:
        if abs(value := pick.properties.get(name, 0.0)) > LARGEST:
            raise ValueError(f"{pick.label} has the absurd {name} {value:g}; take it back with `campaign retract`")


class Surrogates:
    """Rows index `ligands`: the space's, then those that only old results and other evidence hold."""

    def __init__(
        self,
        pool: Pool,
        model: settings.Model,
        stored: Mapping[str, str],
        cache: Cache | None = None,
        usual: Sequence[str] = Oracle.features,
    ) -> None:
        """`stored` has the key of every name that results may hold. Structures get the `usual` features by default."""
        self.space, self.settings, self._usual = (space := pool.space), model, () if pool.space.of_ligands else usual
        self._surrogate, names = surrogate_for(model.surrogate, model.features, self._usual)
        check(names, space)
        self._evidence = [read_evidence(path, space) for path in model.evidence]
        self._stored = stored
        self.index = LigandIndex(
            space, stored, (key for source in self._evidence for keys, _ in source for key in keys)
        )
        # Going: callers take these from `strategy.index`, and `space` and `settings` from `strategy.features`.
        self.ligands, self.rows_of, self.candidate_of = self.index.ligands, self.index.rows_of, self.index.candidate_of
        own = own_descriptors(space, model.descriptors, len(self.ligands))
        self.features = Features(pool, self.ligands, own, names, model, cache or Cache())
        self._fitted: dict[Hashable, tuple[bytes, Model]] = {}

    def under(self, model: settings.Model) -> Surrogates:
        return Surrogates(self.features.pool, model, self._stored, self.features.cache, self._usual)

    def aside(self) -> Surrogates:
        """The same, for fits that must not push this one's out of memory."""
        other = copy(self)
        other._fitted = dict(self._fitted)
        return other

    def model(self, name: str, picks: Picks, focus: Criterion | None = None) -> Model | None:
        """None while there are too few results. With a `focus`, it fits results the less, the poorer they are."""
        data = [(each, each.properties[name], 0.0) for each in picks if name in each.properties]
        if len(data) < FEWEST_RESULTS:
            return None
        check_modellable(name, picks)
        measured = np.array([value for _, value, _ in data])
        data += [(each, it[0], it[1] ** 2) for each in picks if (it := each.estimates.get(name))]
        if name == "barrier":  # no barrier at all counts as about the lowest seen
            low = min(measured.min(), 0.0), measured.var() / 4
            data += [(each, *low) for each in picks if each.status == "barrierless"]
        values, variances = np.array([each[1:] for each in data]).T
        if focus:
            losses = focus.loss(values)
            variances = variances + (BLUR * np.maximum(losses - np.quantile(losses, 0.1), 0)) ** 2
        rows = self.rows_of([each[0] for each in data])
        return self._fit((name, focus), self._surrogate, Data(rows, values, variances, self._trends(name)))

    def guesses(self, hints: Mapping[str, Hint], wanted: Picks, picks: Picks) -> list[dict[str, float]]:
        """For each of `wanted` a bounded prediction, or else the default, of what helps the oracle start."""
        guesses = [{name: hint.default for name, hint in hints.items()} for _ in wanted]
        for name, hint in hints.items() if wanted else ():
            known = [each for each in picks if name in each.properties]
            step = 1 << max(len(known).bit_length() - 5, 0)  # a refit for every 5% more results is enough
            try:
                if model := self.model(name, known[: len(known) // step * step]):
                    means = np.nan_to_num(in_chunks(model, self.rows_of(wanted)).mean, nan=hint.default)
                    for guess, mean in zip(guesses, means.clip(hint.low, hint.high).tolist(), strict=True):
                        guess[name] = mean
            except (RuntimeError, ValueError) as error:
                log.warning("the model of %s failed, so the default is used: %s", name, error)
        return guesses

    def success(self, picks: Picks) -> Callable[[NDArray], NDArray]:
        """The chance that an evaluation does not fail. Faults of the machine say nothing about it."""
        tried = [each for each in picks if each.status and not each.blameless][-SIDE_RESULTS:]
        passed = np.array([each.status != "failed" for each in tried], float)
        if passed.all() or not passed.any():
            return lambda rows: np.ones(len(rows))
        model = self._fit(
            "success", self._plain, Data(self.rows_of(tried), passed, np.full(len(tried), LUCK * passed.var()))
        )
        return lambda rows: in_chunks(model, rows).mean.clip(0.02, 1)

    def log_cost(self, picks: Picks) -> Callable[[NDArray], NDArray]:
        """Of an evaluation, up to a constant."""

        def by_size(rows: NDArray) -> NDArray:
            return COST_EXPONENT * np.log(1 + self._atoms[rows].sum(1, keepdims=True))

        paid = [each for each in picks if each.status == "ok" and each.core_seconds][-SIDE_RESULTS:]
        if len(paid) < 2 * FEWEST_RESULTS:
            return lambda rows: by_size(rows)[:, 0]
        rows = self.rows_of(paid)
        beyond = np.log1p([each.core_seconds for each in paid]) - by_size(rows)[:, 0]  # under a second is all alike
        model = self._fit("cost", self._plain, Data(rows, beyond, np.zeros(len(rows)), by_size))
        return lambda rows: by_size(rows)[:, 0] + in_chunks(model, rows).mean

    @cached_property
    def _atoms(self) -> NDArray:
        return np.array([len(each.numbers) for each in self.ligands])

    @property
    def _plain(self) -> Surrogate:
        """For what is not the objective: the site GP, or for structures a GP on their features."""
        return surrogate_for("gp", () if self.space.of_ligands else self.features.names)[0]

    def _fit(self, purpose: Hashable, surrogate: Surrogate, data: Data) -> Model:
        mark = b"".join(each.tobytes() for each in (data.rows, data.values, data.variances))
        if self._fitted.get(purpose, [None])[0] != mark:
            self._fitted[purpose] = mark, surrogate(self.features, data.shuffled())
        return self._fitted[purpose][1]

    def _trends(self, name: str) -> Trends:
        """A model of each source's numbers of that name or, if it has none, of its first few properties."""
        models = []
        for at, source in enumerate(self._evidence):
            names = list(dict.fromkeys(key for _, properties in source for key in properties))
            for key in [name] if name in names else names[:3]:
                known = [(row, it[key]) for own, it in source if key in it and (row := self.index.row_of_keys(own))]
                rows = np.array([row for row, _ in known])
                values = np.array([value for _, value in known])
                models.append(self._fit((at, key), self._plain, Data(rows, values, np.zeros(len(rows)))))
        return (lambda rows: np.transpose([in_chunks(each, rows).mean for each in models])) if models else no_trends
