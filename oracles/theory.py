"""The sentences of a methods paragraph on a level of theory and its numerics, for every `QuantumOracle`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from ase.data import chemical_symbols
from pyscf import dft

from oracles import citations
from oracles.citations import Citations
from oracles.engines.grid import HEAVY, HEAVY_DIRECTIONS
from oracles.engines.level import Level
from oracles.engines.named import is_xtb
from oracles.engines.tuned.scf import TunedScf
from oracles.molecules.species import Species


@dataclass(frozen=True)
class Theory:
    """Words for how these species were computed. Each phrase cites its papers, so ask for it where it is used."""

    species: Sequence[Species]  # one for each result
    cite: Citations
    on_gpu: bool = False

    def xtb(self) -> str:
        """The phrase `GFN2-xTB [1]`."""
        return f"GFN2-xTB{self.cite(citations.XTB)}"

    def level(self, text: str) -> str:
        """A phrase to follow "computed at", such as `the PBE-D3/def2-SVP level [1, 2, 3]`."""
        if is_xtb(text):
            return f"the level of {self.xtb()}"
        level = Level.parse(text)
        references = list(dft.libxc.xc_reference(level.method.xc))  # Libxc's own, so right for any functional
        if level.dispersion:
            references.append(citations.D3)
        if level.dispersion == "d3bj":
            references.append(citations.BECKE_JOHNSON)
        if "def2" in level.basis:
            references.append(citations.DEF2)
        phrase = f"the {_name(level)} level{self.cite(*references)}"
        if level.solvent:
            phrase += f" in {level.solvent} (IEF-PCM{self.cite(citations.IEF_PCM)})"
        return phrase

    def numerics(self, text: str, added: Sequence[int] = (), stock_only: bool = False) -> Iterator[str]:
        """Sentences on the SCF, fitting basis, grid and core potentials of a DFT level.

        `added` are the atomic numbers of what reacts with each species. `stock_only` says that the oracle never
        uses the tuned SCF.
        """
        level = Level.parse(text)
        compositions = Counter(_composition(species, added) for species in self.species)
        elements = sorted({number for species in compositions for number in species.numbers})
        tuned = 0
        if not (self.on_gpu or stock_only):
            closed_shells = [species for species in compositions if species.multiplicity == 1]
            tuned = sum(compositions[species] for species in closed_shells if TunedScf.applies(level, species))
        yield self._scf(level, tuned)
        yield f"Density fitting used {self._fitting(level, elements)}, and the grid was {self._grid(level, elements)}."
        if cores := _with_core_potentials(level, elements):
            quadrature = ", integrated numerically in that code" if tuned else ""
            yield f"The basis's effective core potentials were used on {', '.join(cores)}{quadrature}."

    def _scf(self, level: Level, tuned: int) -> str:
        """`tuned` of the species went through the tuned SCF."""
        pyscf = f"PySCF{self.cite(citations.PYSCF)}"
        if not tuned:
            return f"The {_name(level)} SCF was solved by {pyscf}{' on a GPU (GPU4PySCF)' if self.on_gpu else ''}."
        share = "" if tuned == len(self.species) else f" for {tuned} of {len(self.species)} complexes"
        others = "for the others and " if share else ""
        return (
            f"The {_name(level)} SCF and gradients came{share} from vaska-campaign's own code, built on the "
            f"integrals and functionals of {pyscf}, whose solvers took over {others}where it did not converge."
        )

    def _fitting(self, level: Level, elements: Sequence[int]) -> str:
        phrase = f"the {level.auxiliary_basis} basis{self.cite(citations.FITTING[level.auxiliary_basis])}"
        if unsuited := [chemical_symbols[number] for number in elements if not level.suits_auxiliary_basis(number)]:
            phrase += f", but even-tempered functions on {', '.join(unsuited)}"
        return phrase

    def _grid(self, level: Level, elements: Sequence[int]) -> str:
        if self.on_gpu:
            return "PySCF's default"
        phrase = f"PySCF's level {level.grid_level} with Stratmann's cells{self.cite(citations.STRATMANN)}"
        if max(elements) > HEAVY:
            phrase += f" and {HEAVY_DIRECTIONS} directions on atoms past calcium"
        return phrase


def _name(level: Level) -> str:
    return str(replace(level, solvent=None)).upper().replace("DEF2", "def2").replace("D3BJ", "D3(BJ)")


def _composition(species: Species, added: Sequence[int] = ()) -> Species:
    """Two atoms of each element, with a closed or an open shell: all that decides how a molecule is treated."""
    elements = sorted({*species.numbers, *added})
    return Species(tuple(elements * 2), 0, 1 if species.multiplicity == 1 else 3)


def _with_core_potentials(level: Level, elements: Sequence[int]) -> list[str]:
    """The symbols of those elements whose cores the basis replaces."""
    species = _composition(Species(elements))
    molecule = level.molecule(species, np.outer(np.arange(len(species.numbers)), [5.0, 0, 0]))
    symbols = [molecule.atom_symbol(atom) for atom in range(molecule.natm) if molecule.atom_nelec_core(atom)]
    return list(dict.fromkeys(symbols))
