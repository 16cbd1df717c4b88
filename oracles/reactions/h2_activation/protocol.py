"""One channel: the transition state from a predicted H-H distance, then the reactant from it."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oracles.conformers.reranking import lowest_rotamer
from oracles.conformers.rotamers import Rotamers
from oracles.engines import Engine
from oracles.errors import CalculationError
from oracles.molecules.assembly import assemble, conformers
from oracles.molecules.species import Species
from oracles.optimize.delta_model import TransferredPrior
from oracles.optimize.journal import Journal
from oracles.optimize.priors import delta_model_for
from oracles.optimize.search import Search, Start, Stationary
from oracles.reactions.h2_activation.adduct import Adduct
from oracles.reactions.h2_activation.path import confirm_ends, scan
from oracles.reactions.h2_activation.structures import StoredTs, grafted
from oracles.units import ANGSTROM, KCAL, Array

log = logging.getLogger(__name__)

Engines = Callable[[Species], Engine]
HYDROGEN = Species((1, 1))
ROUGH = 0.5 * KCAL
TOUCHING, AFAR = 0.79 * ANGSTROM, 2.3 * ANGSTROM  # H-H and metal-H2, where H2 begins to feel the metal


@dataclass(frozen=True)
class Hydrogen:
    energy: float
    length: float
    curvature: float


def relaxed_hydrogen(engine: Engine) -> Hydrogen:
    """Its milliseconds are not counted as calls."""
    lengths, slopes, curvature = [1.42], [], 0.35
    for _ in range(10):
        energy, gradient = engine(np.array([[0, 0, 0], [0, 0, lengths[-1]]]))
        slopes.append(gradient[1, 2])
        if len(slopes) > 1:
            curvature = (slopes[-1] - slopes[-2]) / (lengths[-1] - lengths[-2])
        if abs(slopes[-1]) < 1e-4:
            return Hydrogen(energy, lengths[-1], curvature)
        lengths.append(lengths[-1] - slopes[-1] / curvature)
    raise CalculationError("the geometry of H2 did not converge")


@dataclass(frozen=True)
class TransitionState:
    saddle: Stationary
    downhill: Array  # a structure on the dihydride's side of it
    stage: str
    doubts: Sequence[str] = ()

    @property
    def energy(self) -> float:
        return self.saddle.point.energy


@dataclass(frozen=True)
class Reactant:
    minimum: Stationary
    search: Search
    doubts: Sequence[str] = ()


@dataclass
class Protocol:
    """For one channel. Every step can be asked for again: it goes on from the journal.

    The three searches for a saddle return None if there is no barrier. They raise `AboveCeilingError` once the way
    climbs past `ceiling`, in Hartree.
    """

    channel: str
    adduct: Adduct
    d_hh: float  # the guess, in bohr
    journal: Journal
    target_level: Engines
    baseline: Engines
    priors: Sequence[TransferredPrior]
    related: Sequence[StoredTs]
    max_calls: int
    rotamers: bool
    seed: int
    # Where the complex has a result already, its structures are only confirmed.
    stored_ts: Array | None = None
    stored_reactant: Array | None = None

    @cached_property
    def with_hydrogen(self) -> Search:
        return self._with_hydrogen()

    def _with_hydrogen(self) -> Search:
        adduct = self.adduct
        return self._search(adduct.species, adduct.bonds, self.priors).checking(adduct.check_cleaving)

    def alone(self) -> Search:
        """On the bare complex, primed with what the transition state has taught."""
        priors = [*self.priors, self.with_hydrogen.delta_model.prior()]
        return self._search(self.adduct.complex.species, self.adduct.complex.bonds, priors)

    def learn_from(self, other: Protocol) -> None:
        """Takes over what another channel's calls have shown of xTB's errors.

        The start's rotamer is chosen before, so that it is the one that this channel would have by itself.
        """
        begun = self.stored_ts is not None or self.journal.points(self.stage("ts"))
        start = None if begun else self._start
        self.priors = [*self.priors, other.with_hydrogen.delta_model.prior()]
        self.with_hydrogen = self._with_hydrogen()
        if start is not None:
            held = self.adduct.held_at(self.d_hh)
            self._start = Rotamers(self.with_hydrogen, self.adduct.complex, held, self.seed).relax([start]).lowest()

    def from_guess(self, ceiling: float) -> TransitionState:
        if self.stored_ts is not None:
            return self._saddle(self.stage("stored ts"), self.stored_ts.copy, math.inf)
        return self._saddle(self.stage("ts"), lambda: self._start, ceiling)

    def from_scan(self, ceiling: float) -> TransitionState | None:
        """Along the reaction coordinate, outwards and inwards from the guess."""
        tried = self.journal.points(self.stage("ts"))
        return self._after_scan("scan", tried[0].positions if tried else self._start, ceiling)

    def from_afar(self, ceiling: float) -> TransitionState | None:
        """A scan from where H2 first touches the flat complex, on a correction that has no local detail yet."""
        self.with_hydrogen = self.with_hydrogen.afresh()
        reactant = self._reactants.lowest() if self.rotamers else assemble(self.adduct.complex)
        return self._after_scan("scan from afar", self.adduct.over(reactant, TOUCHING, 1, AFAR), ceiling)

    @property
    def tries_rotamers(self) -> bool:
        return self.rotamers and self.stored_ts is None

    def lowest_rotamer(self, top: TransitionState) -> TransitionState:
        """The saddle, unless one with a ligand turned lies lower."""
        search, adduct, found = self.with_hydrogen, self.adduct, [top]

        def converge(stage: str) -> Stationary:
            found.append(self._saddle(stage, top.saddle.point.positions.copy, math.inf))
            return found[-1].saddle

        saddle, doubts = lowest_rotamer(search, adduct.complex, top.stage, top.saddle, converge, adduct.held_near)
        return replace(next(each for each in found if each.saddle is saddle), doubts=doubts)

    def reactant(self, saddle: Array | None) -> Reactant:
        """The one that the saddle relaxes to, unless another rotamer lies lower. Without a saddle, any will do."""
        search, stage = self.alone(), self.stage("reactant")
        if self.stored_reactant is not None:
            return Reactant(search.minimum(self.stage("stored reactant"), self.stored_reactant.copy), search)

        def converge(stage: str) -> Stationary:
            return search.minimum(stage, lambda: self._relaxed(search, self._start if saddle is None else saddle))

        minimum = converge(stage)
        if not self.rotamers or saddle is None:
            return Reactant(minimum, search)
        minimum, doubts = lowest_rotamer(search, self.adduct.complex, stage, minimum, converge)
        return Reactant(minimum, search, doubts)

    def _after_scan(self, name: str, start: Array, ceiling: float) -> TransitionState | None:
        anywhere = self.with_hydrogen.checking(self.adduct.check).below(ceiling, self.adduct.reaction)
        top = scan(anywhere, self.stage(name), self.adduct, start)
        return None if top is None else self._saddle(self.stage(f"ts after {name}"), top.copy, ceiling)

    def _saddle(self, stage: str, start: Start, ceiling: float) -> TransitionState:
        search, adduct = self.with_hydrogen, self.adduct
        saddle = search.below(ceiling, adduct.reaction).saddle(stage, start, adduct.reaction, *adduct.guides)
        return TransitionState(saddle, confirm_ends(search.checking(adduct.check), stage, adduct, saddle), stage)

    def preview(self) -> float:
        """E(TS) - E(complex) to about 1 kcal/mol, from calls that the full searches go on from."""
        top = self.with_hydrogen.rough(
            self.stage("ts"), lambda: self._start, *self.adduct.guides, uphill=self.adduct.reaction, within=ROUGH
        )
        self.adduct.check_cleaving(top.positions)
        search = self.alone()
        bottom = search.rough(self.stage("reactant"), lambda: self._relaxed(search, top.positions), within=ROUGH)
        return top.energy - bottom.energy

    def stage(self, name: str) -> str:
        return f"{self.channel} {name}"

    def _search(self, species: Species, bonds: Sequence[tuple[int, int]], priors: Sequence[TransferredPrior]) -> Search:
        delta_model = delta_model_for(self.adduct.complex, species.numbers, bonds, priors)
        engines = self.target_level(species), self.baseline(species)
        return Search(*engines, delta_model, self.journal, self.adduct.check, self.max_calls)

    def _relaxed(self, search: Search, saddle: Array) -> Array:
        """The complex as the saddle leaves it, unless a flexible ligand has a clearly lower conformer."""
        adduct, seed = self.adduct, self.seed
        if self.rotamers and any(len(conformers(ligand)) > 1 for ligand in adduct.complex.ligands):
            own = Rotamers(search, adduct.complex, adduct.frame(0), seed).relax([saddle[:-2]]).found
            other = Rotamers(search, adduct.complex, adduct.frame(0), seed).relax([self._reactants.lowest()]).found
            if own and other and other[0].energy < own[0].energy - KCAL:
                return other[0].positions
        held = [*adduct.frame(0), *adduct.posed_as(saddle)]
        found = Rotamers(search, adduct.complex, held, seed).relax([saddle[:-2]]).found
        return found[0].positions if found else assemble(adduct.complex)

    @cached_property
    def _saddles(self) -> Rotamers:
        adduct, built = self.adduct, self.adduct.start(self.d_hh)
        rotamers = Rotamers(self.with_hydrogen, adduct.complex, adduct.held_at(self.d_hh), self.seed)
        if not self.rotamers:
            return rotamers.relax([built])
        return rotamers.relax([grafted(adduct, built, self.related), built]).explore()

    @cached_property
    def _reactants(self) -> Rotamers:
        rotamers = Rotamers(self.alone(), self.adduct.complex, self.adduct.frame(0), self.seed)
        return rotamers.relax([self._saddles.lowest()[:-2]]).explore()

    @cached_property
    def _start(self) -> Array:
        """The lowest rotamer with H2 held at the guess, the best reactant's two faces included."""
        faces = [self.adduct.over(self._reactants.lowest(), self.d_hh, face) for face in (1, -1) if self.rotamers]
        start = self._saddles.relax(faces).lowest()
        bent = " and ".join(self.adduct.complex.ligands[site].name for site in self.adduct.bent)
        log.info("%s: %s bend away, and H-H starts at %.3f Å", self.channel, bent, self.d_hh / ANGSTROM)
        return start
