"""One channel: the transition state from a predicted H-H distance, then the reactant from it."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ase import units

from oracles.conformers.reranking import lowest_rotamer
from oracles.conformers.rotamers import Rotamers
from oracles.engines import Engine
from oracles.engines.dft import Dft
from oracles.engines.xtb import Xtb
from oracles.molecules.assembly import assemble, conformers
from oracles.molecules.species import Species
from oracles.optimize.delta_model import TransferredPrior
from oracles.optimize.internals import Bond, Restraint
from oracles.optimize.journal import Journal
from oracles.optimize.priors import delta_model_for
from oracles.optimize.search import Search, Start
from oracles.optimize.stationary import Stationary
from oracles.reactions.h2_activation.adduct import Adduct
from oracles.reactions.h2_activation.path import confirm_ends, scan
from oracles.reactions.h2_activation.structures import StoredTs, grafted
from oracles.spin import spin_doubt, xtb_spin_doubt
from oracles.units import ANGSTROM, KCAL, Array

log = logging.getLogger(__name__)

PREVIEW_TOLERANCE = 0.5 * KCAL  # of each end of a rough barrier; a tighter one leaves fewer calls to be saved
CLEARLY_LOWER = 1.0 * KCAL  # than xTB's errors, for another conformer to replace the one that the saddle has
CONTACT_D_HH, CONTACT_HEIGHT = 0.79 * ANGSTROM, 2.3 * ANGSTROM  # where H2 begins to feel the metal

type EngineFactory = Callable[[Species], Engine]


@dataclass(frozen=True)
class TransitionState:
    """A saddle that is known to connect H2 with the dihydride."""

    saddle: Stationary
    downhill: Array  # a structure on the dihydride's side of it
    stage: str  # of the journal
    caveats: Sequence[str] = ()  # sentences on what leaves it in doubt

    @property
    def energy(self) -> float:
        return self.saddle.point.energy


@dataclass(frozen=True)
class Reactant:
    """The complex without H2, and the search that found it."""

    minimum: Stationary
    search: Search
    caveats: Sequence[str] = ()
    was_stored: bool = False  # by an earlier job, so it was only confirmed


@dataclass
class Protocol:
    """The searches of one channel. Every step can be asked for again: it goes on from the journal.

    `from_guess`, `from_scan` and `from_afar` are ever slower ways to the saddle. The scans return None if there is no
    barrier. All three raise `AboveCeilingError` once the way climbs past `ceiling`, in Hartree.
    """

    channel: str
    adduct: Adduct
    d_hh: float  # the guess, in bohr
    journal: Journal
    target_level: EngineFactory
    baseline: EngineFactory
    priors: Sequence[TransferredPrior]
    related: Sequence[StoredTs]
    max_calls: int
    rotamers: bool
    seed: int
    stored_ts: Array | None = None  # where the channel has a result already, this is only confirmed

    def stage(self, name: str) -> str:
        """This channel's name for it in the journal."""
        return f"{self.channel} {name}"

    @cached_property
    def with_hydrogen(self) -> Search:
        """The search on the complex with H2."""
        return self._new_search_with_hydrogen()

    def without_hydrogen(self) -> Search:
        """A new search on the bare complex, with a prior transferred from the transition state."""
        priors = [*self.priors, self.with_hydrogen.delta_model.prior()]
        return self._new_search(self.adduct.complex.species, self.adduct.complex.bonds, priors)

    def transfer_prior_from(self, other: Protocol) -> None:
        """Takes over what another channel's calls have shown of the baseline's errors.

        The start's rotamer is chosen before, so that it is the one that this channel would have by itself.
        """
        has_begun = self.stored_ts is not None or self.journal.points(self.stage("ts"))
        start = None if has_begun else self._start
        self.priors = [*self.priors, other.with_hydrogen.delta_model.prior()]
        self.with_hydrogen = self._new_search_with_hydrogen()
        if start is not None:
            self._start = self._rotamers(self.with_hydrogen, self.adduct.held_at(self.d_hh)).relax([start]).lowest()

    def preview(self) -> float:
        """E(TS) - E(complex) in Hartree, to about 1 kcal/mol, from calls that the full searches go on from."""
        adduct = self.adduct
        ts = self.with_hydrogen.rough(
            self.stage("ts"), lambda: self._start, *adduct.guides, uphill=adduct.reaction, within=PREVIEW_TOLERANCE
        )
        adduct.check_cleaving(ts.positions)
        search = self.without_hydrogen()
        reactant = search.rough(
            self.stage("reactant"), lambda: self._reactant_start(search, ts.positions), within=PREVIEW_TOLERANCE
        )
        return ts.energy - reactant.energy

    def from_guess(self, ceiling: float) -> TransitionState:
        """Straight from the lowest rotamer at the guessed H-H distance, or from the stored transition state."""
        if self.stored_ts is not None:
            return self._saddle(self.stage("stored ts"), self.stored_ts.copy, math.inf)
        return self._saddle(self.stage("ts"), lambda: self._start, ceiling)

    def from_scan(self, ceiling: float) -> TransitionState | None:
        """After a scan along the reaction coordinate, outwards and inwards from the guess."""
        tried = self.journal.points(self.stage("ts"))
        return self._after_scan("scan", tried[0].positions if tried else self._start, ceiling)

    def from_afar(self, ceiling: float) -> TransitionState | None:
        """After a scan from where H2 first touches the flat complex, on a Δ-model that has no local detail yet."""
        self.with_hydrogen = self.with_hydrogen.afresh()
        reactant = self._reactants.lowest() if self.rotamers else assemble(self.adduct.complex)
        start = self.adduct.over(reactant, CONTACT_D_HH, face=1, height=CONTACT_HEIGHT)
        return self._after_scan("scan from afar", start, ceiling)

    @property
    def tries_rotamers(self) -> bool:
        """A stored transition state has had its turn."""
        return self.rotamers and self.stored_ts is None

    def lowest_rotamer(self, ts: TransitionState) -> TransitionState:
        """This transition state, unless one with a ligand turned lies lower."""
        found = [ts]

        def converge(stage: str) -> Stationary:
            found.append(self._saddle(stage, ts.saddle.point.positions.copy, math.inf))
            return found[-1].saddle

        saddle, caveats = lowest_rotamer(
            self.with_hydrogen, self.adduct.complex, ts.stage, ts.saddle, converge, self.adduct.held_near
        )
        lowest = next(rotamer for rotamer in found if rotamer.saddle is saddle)
        return replace(lowest, caveats=caveats)

    def reactant(self, saddle: Array | None = None, stored: Array | None = None) -> Reactant:
        """The `stored` one, or else the one that the saddle relaxes to, unless another rotamer lies lower.

        Without either, any rotamer will do. Raises `CalculationError` if another spin state lies below it.
        """
        search = self.without_hydrogen()

        def converge(stage: str) -> Stationary:
            return search.minimum(
                stage, lambda: self._reactant_start(search, self._start if saddle is None else saddle)
            )

        caveats: list[str] = []
        if stored is not None:
            minimum = search.minimum(self.stage("stored reactant"), stored.copy)
        else:
            stage = self.stage("reactant")
            minimum = converge(stage)
            if self.rotamers and saddle is not None:
                minimum, caveats = lowest_rotamer(search, self.adduct.complex, stage, minimum, converge)
        if spin_caveat := self._spin_caveat(search.target_level, minimum):
            caveats.append(spin_caveat)
        return Reactant(minimum, search, caveats, was_stored=stored is not None)

    def _spin_caveat(self, engine: Engine, minimum: Stationary) -> str:
        complex_, point = self.adduct.complex, minimum.point
        if isinstance(engine, Dft):
            return spin_doubt(engine, complex_, point.positions, point.energy, self.journal)
        orbitals = Xtb(complex_.species).wavefunction(point.positions)  # a calculator shows none
        return xtb_spin_doubt(complex_.species, (orbitals.lumo - orbitals.homo) * units.Hartree)

    def _after_scan(self, name: str, start: Array, ceiling: float) -> TransitionState | None:
        search = self.with_hydrogen.checking(self.adduct.check).below(ceiling, self.adduct.reaction)
        maximum = scan(search, self.stage(name), self.adduct, start)
        if maximum is None:
            return None
        return self._saddle(self.stage(f"ts after {name}"), maximum.copy, ceiling)

    def _saddle(self, stage: str, start: Start, ceiling: float) -> TransitionState:
        search, adduct = self.with_hydrogen, self.adduct
        saddle = search.below(ceiling, adduct.reaction).saddle(stage, start, adduct.reaction, *adduct.guides)
        downhill = confirm_ends(search.checking(adduct.check), stage, adduct, saddle)
        return TransitionState(saddle, downhill, stage)

    def _new_search_with_hydrogen(self) -> Search:
        adduct = self.adduct
        return self._new_search(adduct.species, adduct.bonds, self.priors).checking(adduct.check_cleaving)

    def _new_search(self, species: Species, bonds: Sequence[Bond], priors: Sequence[TransferredPrior]) -> Search:
        delta_model = delta_model_for(self.adduct.complex, species.numbers, bonds, priors)
        target_level, baseline = self.target_level(species), self.baseline(species)
        return Search(target_level, baseline, delta_model, self.journal, self.adduct.check, self.max_calls)

    def _rotamers(self, search: Search, restraints: Sequence[Restraint]) -> Rotamers:
        return Rotamers(search, self.adduct.complex, restraints, self.seed)

    def _reactant_start(self, search: Search, saddle: Array) -> Array:
        """The complex as the saddle leaves it, unless a flexible ligand has a clearly lower conformer."""
        adduct = self.adduct
        bare = saddle[:-2]
        flat = adduct.frame(tilt=0)
        if self.rotamers and any(len(conformers(ligand)) > 1 for ligand in adduct.complex.ligands):
            from_saddle = self._rotamers(search, flat).relax([bare]).found
            explored = self._rotamers(search, flat).relax([self._reactants.lowest()]).found
            if from_saddle and explored and explored[0].energy < from_saddle[0].energy - CLEARLY_LOWER:
                return explored[0].positions
        posed = self._rotamers(search, [*flat, *adduct.posed_as(saddle)]).relax([bare]).found
        return posed[0].positions if posed else assemble(adduct.complex)

    @cached_property
    def _saddles(self) -> Rotamers:
        """The rotamers with H2 held at the guess."""
        built = self.adduct.start(self.d_hh)
        rotamers = self._rotamers(self.with_hydrogen, self.adduct.held_at(self.d_hh))
        if not self.rotamers:
            return rotamers.relax([built])
        return rotamers.relax([grafted(self.adduct, built, self.related), built]).explore()

    @cached_property
    def _reactants(self) -> Rotamers:
        """The rotamers of the bare complex."""
        rotamers = self._rotamers(self.without_hydrogen(), self.adduct.frame(tilt=0))
        return rotamers.relax([self._saddles.lowest()[:-2]]).explore()

    @cached_property
    def _start(self) -> Array:
        """The lowest rotamer with H2 held at the guess, the best reactant's two faces included."""
        faces = []
        if self.rotamers:
            faces = [self.adduct.over(self._reactants.lowest(), self.d_hh, face) for face in (1, -1)]
        start = self._saddles.relax(faces).lowest()
        bent = " and ".join(self.adduct.complex.ligands[site].name for site in self.adduct.bent)
        log.info("%s: %s bend away, and H-H starts at %.3f Å", self.channel, bent, self.d_hh / ANGSTROM)
        return start
