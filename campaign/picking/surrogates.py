"""The models that a campaign's results give: of each property, of success and of cost."""

import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from acquisition.criteria import Criterion
from campaign.features import Features, check
from campaign.features.cache import Cache
from campaign.picking.evidence import Evidence, read_evidence, user_descriptors
from campaign.picking.index import LigandIndex
from campaign.settings import Model as ModelSettings
from campaign.space.pool import Pool
from campaign.space.space import Space
from campaign.store.records import Evaluation
from campaign.surrogates import Data, Model, Surrogate, Trends, in_chunks, no_trends, surrogate_for
from oracles.quantities import LARGEST, QUANTITIES, Quantity, quantity_of
from oracles.task import Hint, Oracle

log = logging.getLogger(__name__)

FEWEST_RESULTS = 2  # that a model is fitted to
# A result's extra sd in the model that picks, as a share of how far it falls short of the best tenth. With more, the
# model follows the good end more closely, and learns less from the rest.
SHORTFALL_NOISE = 0.12
COST_EXPONENT = 2.2  # of the number of atoms, until costs have been measured. With more, small complexes come sooner
LUCK = 0.5  # the share of the variance of success that no model can explain. With less, one failure condemns more
LEAST_SUCCESS = 0.02  # so that failures alone never rule a candidate out
SIDE_RESULTS = 1000  # the latest, for the models of success and cost; more would slow every round
OTHER_TRENDS = 3  # properties of a source of evidence that lacks the one wanted; each takes a model

type Picks = Sequence[Evaluation]


def check_modellable(name: str, picks: Picks) -> None:
    """Raises `ValueError` for a value that would overflow. Formats 1 and 2 took any."""
    for pick in picks:
        value = pick.properties.get(name, 0.0)
        if abs(value) > LARGEST:
            raise ValueError(f"{pick.label} has the absurd {name} {value:g}; take it back with `campaign retract`")


def certain(rows: NDArray) -> NDArray:
    """A chance of 1 for each row."""
    return np.ones(len(rows))


class Surrogates:
    """Fits the models of a campaign, and keeps each until its data change.

    `stored` has the key of every name that results may hold. `suggested` are the oracle's features for whole
    structures, and `quantities` its declarations. The `index` and the `features` that the models are fitted through
    are for this folder; other code takes them from the `Strategy`.
    """

    def __init__(
        self,
        pool: Pool,
        model: ModelSettings,
        stored: Mapping[str, str],
        cache: Cache | None = None,
        suggested: Sequence[str] = Oracle.features,
        quantities: Mapping[str, Quantity] = QUANTITIES,
    ) -> None:
        space = pool.space
        self._stored = stored
        self._suggested = suggested
        self._quantities = quantities
        self._surrogate, names = surrogate_for(model.surrogate, model.features, space.default_features(suggested))
        check(names, space)
        self._evidence = [read_evidence(path, space) for path in model.evidence]
        evidence_keys = [key for source in self._evidence for keys, _ in source for key in keys]
        self.index = LigandIndex(space, stored, evidence_keys)
        descriptors = user_descriptors(space, model.descriptors, len(self.index.ligands))
        self.features = Features(pool, self.index.ligands, descriptors, names, model, cache or Cache())
        # For what is not a property of this campaign: the site GP, or for structures a GP on their features.
        self._side_surrogate, _ = surrogate_for("gp", () if isinstance(space, Space) else names)
        self._fitted: dict[Hashable, tuple[bytes, Model]] = {}  # by purpose: the data, and the model of them

    def under(self, model: ModelSettings) -> Surrogates:
        """Those of the same campaign with other `[model]` settings."""
        pool, cache = self.features.pool, self.features.cache
        return Surrogates(pool, model, self._stored, cache, self._suggested, self._quantities)

    def aside(self) -> Surrogates:
        """The same, for fits that must not push this one's out of memory."""
        other = copy(self)
        other._fitted = dict(self._fitted)
        return other

    def model(self, name: str, picks: Picks, focus: Criterion | None = None) -> Model | None:
        """The model of a property; None while there are too few results.

        With a `focus`, it fits results the less closely, the poorer they are in that objective. That is our own device.
        """
        observed = [pick for pick in picks if name in pick.properties]
        if len(observed) < FEWEST_RESULTS:
            return None
        check_modellable(name, picks)
        measured = np.array([pick.properties[name] for pick in observed])
        observations = [(value, 0.0) for value in measured]  # each with its variance
        for pick in picks:
            if name in pick.estimates:  # from a search that was stopped early
                value, sd = pick.estimates[name]
                observed.append(pick)
                observations.append((value, sd**2))
        if quantity_of(name, self._quantities).activation:  # then a barrierless complex counts as about the lowest seen
            barrierless = [pick for pick in picks if pick.status == "barrierless"]
            observed += barrierless
            observations += [(min(measured.min(), 0.0), measured.var() / 4)] * len(barrierless)
        values, variances = np.array(observations).T
        if focus:
            losses = focus.loss(values)
            variances = variances + (SHORTFALL_NOISE * np.maximum(losses - np.quantile(losses, 0.1), 0)) ** 2
        data = Data(self.index.rows_of(observed), values, variances, self._trends(name))
        return self._fit((name, focus), self._surrogate, data)

    def guesses(self, hints: Mapping[str, Hint], wanted: Picks, picks: Picks) -> list[dict[str, float]]:
        """For each of `wanted`, the values that help the oracle start: bounded predictions, or else the defaults."""
        if not wanted:
            return []
        predicted = {name: self._guess(name, hint, wanted, picks) for name, hint in hints.items()}
        return [{name: values[index] for name, values in predicted.items()} for index in range(len(wanted))]

    def success(self, picks: Picks) -> Callable[[NDArray], NDArray]:
        """From rows to their (rows,) chances of not failing. Faults of the machine say nothing about those."""
        tried = [pick for pick in picks if pick.status and not pick.blameless][-SIDE_RESULTS:]
        passed = np.array([pick.status != "failed" for pick in tried], float)
        if passed.all() or not passed.any():
            return certain
        data = Data(self.index.rows_of(tried), passed, np.full(len(tried), LUCK * passed.var()))
        model = self._fit("success", self._side_surrogate, data)
        return lambda rows: in_chunks(model, rows).mean.clip(LEAST_SUCCESS, 1)

    def log_cost(self, picks: Picks) -> Callable[[NDArray], NDArray]:
        """From rows to the (rows,) logarithms of their core-seconds, up to a constant: a power law, and a GP on top."""

        def by_size(rows: NDArray) -> NDArray:
            return COST_EXPONENT * np.log(1 + self._atom_counts[rows].sum(1))

        paid = [pick for pick in picks if pick.status == "ok" and pick.core_seconds][-SIDE_RESULTS:]
        if len(paid) < 2 * FEWEST_RESULTS:
            return by_size
        paid_rows = self.index.rows_of(paid)
        residuals = np.log1p([pick.core_seconds for pick in paid]) - by_size(paid_rows)  # under a second is all alike
        data = Data(paid_rows, residuals, np.zeros(len(paid)), trends=lambda rows: by_size(rows)[:, None])
        model = self._fit("cost", self._side_surrogate, data)
        return lambda rows: by_size(rows) + in_chunks(model, rows).mean

    @cached_property
    def _atom_counts(self) -> NDArray:
        return np.array([len(ligand.numbers) for ligand in self.index.ligands])

    def _guess(self, name: str, hint: Hint, wanted: Picks, picks: Picks) -> list[float]:
        known = [pick for pick in picks if name in pick.properties]
        step = 2 ** max(len(known).bit_length() - 5, 0)  # a refit for every 5% more results is enough
        try:
            if model := self.model(name, known[: len(known) // step * step]):
                means = in_chunks(model, self.index.rows_of(wanted)).mean
                return np.nan_to_num(means, nan=hint.default).clip(hint.low, hint.high).tolist()
        except (RuntimeError, ValueError) as error:
            log.warning("the model of %s failed, so the default is used: %s", name, error)
        return [hint.default] * len(wanted)

    def _fit(self, purpose: Hashable, surrogate: Surrogate, data: Data) -> Model:
        contents = data.rows.tobytes() + data.values.tobytes() + data.variances.tobytes()
        if purpose not in self._fitted or self._fitted[purpose][0] != contents:
            self._fitted[purpose] = contents, surrogate(self.features, data.shuffled())
        return self._fitted[purpose][1]

    def _trends(self, name: str) -> Trends:
        """A model of each source's numbers of that name or, if it has none, of its first few properties."""
        models = []
        for number, source in enumerate(self._evidence):
            held = list(dict.fromkeys(key for _, properties in source for key in properties))
            used = [name] if name in held else held[:OTHER_TRENDS]
            models += [self._fit((number, key), self._side_surrogate, self._data_of(source, key)) for key in used]
        if not models:
            return no_trends
        return lambda rows: np.transpose([in_chunks(model, rows).mean for model in models])

    def _data_of(self, source: Evidence, name: str) -> Data:
        rows, values = [], []
        for keys, properties in source:
            row = self.index.row_of_keys(keys)
            if row is not None and name in properties:
                rows.append(row)
                values.append(properties[name])
        return Data(np.array(rows), np.array(values), np.zeros(len(rows)))
