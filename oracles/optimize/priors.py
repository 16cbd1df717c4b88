"""The Δ-model of one molecule, with the priors that searches on others have left on disk."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from rdkit import Chem

from oracles.files import written_whole
from oracles.molecules.complex import Complex
from oracles.molecules.molecule import Molecule
from oracles.optimize.delta_model import DeltaModel, TransferredPrior
from oracles.optimize.force_field import AtomTypes, ForceField
from oracles.optimize.internals import Bond, Internals

log = logging.getLogger(__name__)

PRIOR_FILE = "lesson-{}.npz"  # as campaigns on disk have it


def delta_model_for(
    molecule: Molecule, numbers: Sequence[int], bonds: Sequence[Bond], priors: Iterable[TransferredPrior]
) -> DeltaModel:
    """One with no points yet. `numbers` and `bonds` may go on past a complex's own atoms, to a substrate's."""
    internals = Internals(numbers, bonds)
    if isinstance(molecule, Complex):
        atom_types = _types_by_ligand(molecule, numbers)
    else:
        atom_types = _types_by_degree(numbers, bonds)
    return DeltaModel(internals, ForceField(internals, atom_types), priors)


def save_prior(prior: TransferredPrior, folder: Path, name: str) -> None:
    """Leaves it in a job's folder, for `load_priors`."""
    with written_whole(folder / PRIOR_FILE.format(name)) as draft, draft.open("wb") as file:
        np.savez(file, **asdict(prior))


def load_priors(folders: Iterable[Path]) -> list[TransferredPrior]:
    """All that these jobs have left. One that is damaged is named and passed over."""
    priors = []
    for folder in folders:
        for path in sorted(folder.glob(PRIOR_FILE.format("*"))):
            try:
                with path.open("rb") as file:
                    priors.append(TransferredPrior(**np.load(file)))
            except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
                log.warning("passed over: %s cannot be read: %s", path, error)
    return priors


def _types_by_ligand(complex_: Complex, numbers: Sequence[int]) -> list[AtomTypes]:
    """The general type is the element and degree, starred for a donor; the specific one, the atom of its ligand."""
    atom_types = [(complex_.metal, complex_.metal)]
    for ligand, _ in complex_.parts:
        ranks = Chem.CanonicalRankAtoms(ligand.molecule, breakTies=False)
        for atom, rank in zip(ligand.molecule.GetAtoms(), ranks, strict=True):
            general = f"{atom.GetSymbol()}{atom.GetDegree()}{'*' * atom.GetAtomMapNum()}"
            atom_types.append((general, f"{ligand.smiles}#{rank}"))
    substrate = numbers[len(atom_types) :]
    return atom_types + [(f"guest{number}", f"guest{number}") for number in substrate]


def _types_by_degree(numbers: Sequence[int], bonds: Sequence[Bond]) -> list[AtomTypes]:
    """A structure has no ligands, so its atoms are known by element and number of neighbours alone."""
    degrees = np.bincount(np.ravel(bonds))
    return [(f"Z{number}", f"Z{number}x{degree}") for number, degree in zip(numbers, degrees, strict=True)]
