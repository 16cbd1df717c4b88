"""The correction of one complex, primed with what searches on others have learned."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from rdkit import Chem

from oracles.files import written_whole
from oracles.molecules.complex import Complex
from oracles.optimize.delta_model import DeltaModel, TransferredPrior
from oracles.optimize.force_field import ForceField
from oracles.optimize.internals import Internals

log = logging.getLogger(__name__)


def delta_model_for(
    complex_: Complex, numbers: Sequence[int], bonds: Sequence[tuple[int, int]], priors: Iterable[TransferredPrior]
) -> DeltaModel:
    """`numbers` and `bonds` may go on past the complex's own atoms."""
    internals = Internals(numbers, bonds)
    if not isinstance(complex_, Complex):  # a structure's atoms are known by element and neighbours alone
        degrees = np.bincount(np.ravel(bonds))
        labels = [(f"Z{number}", f"Z{number}x{degree}") for number, degree in zip(numbers, degrees, strict=True)]
        return DeltaModel(internals, ForceField(internals, labels), priors)
    labels = [(complex_.metal, complex_.metal)]
    for ligand, _ in complex_.parts:
        ranks = Chem.CanonicalRankAtoms(ligand.molecule, breakTies=False)
        for atom, rank in zip(ligand.molecule.GetAtoms(), ranks, strict=True):
            general = f"{atom.GetSymbol()}{atom.GetDegree()}{'*' * atom.GetAtomMapNum()}"
            labels.append((general, f"{ligand.smiles}#{rank}"))
    labels += [(f"guest{number}",) * 2 for number in numbers[len(labels) :]]
    return DeltaModel(internals, ForceField(internals, labels), priors)


def save_prior(prior: TransferredPrior, folder: Path, name: str) -> None:
    with written_whole(folder / f"lesson-{name}.npz") as draft, draft.open("wb") as file:
        np.savez(file, **asdict(prior))


def load_priors(folders: Iterable[Path]) -> list[TransferredPrior]:
    """One that is damaged is named and passed over."""
    priors = []
    for path in (path for folder in folders for path in sorted(folder.glob("lesson-*.npz"))):
        try:
            with path.open("rb") as file:
                priors.append(TransferredPrior(**np.load(file)))
        except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
            log.warning("passed over: %s cannot be read: %s", path, error)
    return priors
