"""What a built-in oracle did, for the results that it computed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from ase.data import chemical_symbols
from pyscf import dft, gto

from campaign.store.records import Evaluation
from oracles import citations
from oracles.citations import Citations
from oracles.coupling import Coupling
from oracles.engines.grid import HEAVY, HEAVY_DIRECTIONS
from oracles.engines.level import Level
from oracles.engines.named import is_xtb
from oracles.engines.tuned.scf import TunedScf
from oracles.molecules.species import Species
from oracles.properties import THERMAL, Properties
from oracles.reactions.h2_activation.oracle import H2Activation
from oracles.task import Oracle


@dataclass
class Theory:
    oracle: Oracle
    results: Sequence[Evaluation]  # `ok` or `barrierless`
    species: Sequence[Species]  # of each
    built: bool  # the structures were put together from ligands
    cite: Citations

    def sentences(self) -> Iterator[str]:
        if self.built:
            yield f"Start structures were built with RDKit{self.cite(citations.RDKIT)}."
        match self.oracle:
            case H2Activation():
                yield from self._h2_activation(self.oracle)
            case Properties():
                yield from self._properties(self.oracle)
            case Coupling():
                yield f"Energies were computed at {self._level(self.oracle.level)}, with no optimisation."
                yield from self._numerics(self.oracle.level, stock_only=True)
                yield "Couplings are the energy of the broken-symmetry state minus that of the triplet."

    def _h2_activation(self, oracle: H2Activation) -> Iterator[str]:
        target = "the calculator" if oracle.calculator else "DFT"
        if oracle.calculator:
            label = f" ({oracle.level})" if oracle.level else ""
            yield f"Energies and gradients came from the authors' ASE calculator{self.cite(citations.ASE)}{label}."
        else:
            (level,) = oracle.levels()
            yield f"Energies and gradients were computed at {self._level(level)}."
            yield from self._numerics(level, added=(1, 1))
        counts = Counter(result.status for result in self.results)
        if counts["ok"]:
            yield (
                f"Barriers to H2 activation{self.cite(citations.FRIEDERICH)} are electronic energies of the transition "
                "state relative to the separated complex and H2."
            )
            baseline = "a cheaper calculator of the authors'" if oracle.cheap_calculator else self._xtb()
            yield (
                f"Structures were optimised on a surface of {baseline} plus a correction fitted to energies and "
                f"gradients from {target}, until no component of the gradient from {target} exceeded 0.001 "
                f"Hartree/bohr. Each transition state has one imaginary mode on that surface, whose curvature {target} "
                "confirmed, and connects H2 with the dihydride."
            )
            if oracle.rotamers:
                yield "Ligand rotamers were searched, and the lowest transition state and reactant found were used."
            else:
                yield "No rotamers were searched: the least crowded arrangement of the ligands was used."
        if count := sum("free_barrier" in result.properties for result in self.results):
            yield f"Free-energy barriers, for {count} of them, are of ideal gases at 298.15 K and 1 atm."
        if counts["barrierless"]:
            yield (
                "A complex counts as barrierless if a relaxed scan from separated H2 to the dihydride had no maximum."
            )

    def _properties(self, oracle: Properties) -> Iterator[str]:
        held = {name for result in self.results for name in result.properties}
        last = oracle.single_point or oracle.level
        levels = [oracle.level, last] if oracle.optimise else [last]
        if not oracle.optimise:
            yield "The structures were not optimised."
        elif is_xtb(oracle.level):
            yield f"Structures were optimised at {self._level(oracle.level)}."
        else:
            yield (
                f"Structures were optimised at {self._level(oracle.level)}, by steps on a surface of {self._xtb()} "
                "plus a correction fitted to its energies and gradients."
            )
        if held.intersection(THERMAL):
            yield "Frequencies and thermochemistry are of that level."
        yield f"Electronic properties were computed at {self._level(last)}."
        if held.intersection(["polarisability", "polarizability"]):
            if is_xtb(oracle.level):
                yield "Polarisabilities are those of the D4 model."
            else:
                yield f"Polarisabilities were computed by finite fields at {self._level(oracle.level)}."
                levels.append(oracle.level)
        for level in dict.fromkeys(levels):
            if not is_xtb(level):
                yield from self._numerics(level)

    def _xtb(self) -> str:
        return f"GFN2-xTB{self.cite(citations.XTB)}"

    def _level(self, text: str) -> str:
        if is_xtb(text):
            return f"the level of {self._xtb()}"
        level = Level.parse(text)
        references = list(dft.libxc.xc_reference(level.method.xc))  # Libxc's own, so right for any functional
        if level.dispersion:
            references.append(citations.D3)
        if level.dispersion == "d3bj":
            references.append(citations.BECKE_JOHNSON)
        if "def2" in level.basis:
            references.append(citations.DEF2)
        written = f"the {_name(level)} level{self.cite(*references)}"
        if level.solvent:
            written += f" in {level.solvent} (IEF-PCM{self.cite(citations.IEF_PCM)})"
        return written

    def _numerics(self, text: str, added: Sequence[int] = (), stock_only: bool = False) -> Iterator[str]:
        """The SCF, fitting basis, grid and core potentials. `added` are the atoms that react with each complex."""
        level, on_gpu = Level.parse(text), getattr(self.oracle, "device", "cpu") == "gpu"
        kinds = Counter(_stand_in(species, added) for species in self.species)
        closed_shells = [] if on_gpu or stock_only else [kind for kind in kinds if kind.multiplicity == 1]
        tuned = sum(kinds[kind] for kind in closed_shells if TunedScf.applies(level, kind))
        pyscf = f"PySCF{self.cite(citations.PYSCF)}"
        if tuned:
            share = "" if tuned == len(self.species) else f" for {tuned} of {len(self.species)} complexes"
            others = "for the others and " if share else ""
            yield (
                f"The {_name(level)} SCF and gradients came{share} from vaska-campaign's own code, built on the "
                f"integrals and functionals of {pyscf}, whose solvers took over {others}where it did not converge."
            )
        else:
            yield f"The {_name(level)} SCF was solved by {pyscf}{' on a GPU (GPU4PySCF)' if on_gpu else ''}."

        elements = sorted({number for kind in kinds for number in kind.numbers})
        fitting = f"the {level.auxiliary_basis} basis{self.cite(citations.FITTING[level.auxiliary_basis])}"
        if unsuited := [chemical_symbols[number] for number in elements if not level.suits_auxiliary_basis(number)]:
            fitting += f", but even-tempered functions on {', '.join(unsuited)}"
        grid = "PySCF's default"
        if not on_gpu:
            grid = f"PySCF's level {level.grid_level} with Stratmann's cells{self.cite(citations.STRATMANN)}"
            if elements[-1] > HEAVY:
                grid += f" and {HEAVY_DIRECTIONS} directions on atoms past calcium"
        yield f"Density fitting used {fitting}, and the grid was {grid}."

        molecule = _molecule(level, _stand_in(Species(elements), ()))
        cores = {molecule.atom_symbol(atom): None for atom in range(molecule.natm) if molecule.atom_nelec_core(atom)}
        if cores:
            quadrature = ", integrated numerically in that code" if tuned else ""
            yield f"The basis's effective core potentials were used on {', '.join(cores)}{quadrature}."


def _name(level: Level) -> str:
    return str(replace(level, solvent=None)).upper().replace("DEF2", "def2").replace("D3BJ", "D3(BJ)")


def _stand_in(species: Species, added: Sequence[int]) -> Species:
    """Two atoms of each element, with a closed or an open shell: all that decides how a molecule is treated."""
    elements = sorted({*species.numbers, *added})
    return Species(tuple(elements * 2), 0, 1 if species.multiplicity == 1 else 3)


def _molecule(level: Level, species: Species) -> gto.Mole:
    return level.molecule(species, np.outer(np.arange(len(species.numbers)), [5.0, 0, 0]))
