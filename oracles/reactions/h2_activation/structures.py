"""The transition states that jobs have left, and the starts that are made of them."""

import logging
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

import ase
import numpy as np

from oracles.errors import DamagedFileError
from oracles.files import slug, written_whole
from oracles.molecules.xyz import read_structure
from oracles.reactions.h2_activation.adduct import Adduct
from oracles.reactions.h2_activation.channels import AXES
from oracles.units import ANGSTROM, Array

log = logging.getLogger(__name__)

WAVENUMBERS = "ts-wavenumbers.txt"


def channel_folder(folder: Path, channel: str) -> Path:
    """Where a job keeps the structures of one channel. Those of the channel that counts are also at the top."""
    return folder / "channels" / (slug(channel) if channel.isascii() else channel.encode().hex()[:80])


def copy_files(source: Path, target: Path) -> None:
    """Those of one channel. Any that the source lacks go from the target too."""
    target.mkdir(parents=True, exist_ok=True)
    for name in ("ts.xyz", "dihydride.xyz", WAVENUMBERS):
        if (source / name).exists():
            with written_whole(target / name) as draft:
                shutil.copyfile(source / name, draft)
        else:
            (target / name).unlink(missing_ok=True)


def ts_files(folder: Path) -> list[Path]:
    """One for each channel that a job has converged."""
    return sorted(folder.glob("channels/*/ts.xyz")) or list(folder.glob("ts.xyz"))


def readable(paths: Iterable[Path]) -> list[ase.Atoms]:
    """The structures in these files. One that is damaged is named and passed over."""
    found = []
    for path in filter(Path.exists, paths):
        try:
            found.append(read_structure(path))
        except DamagedFileError as error:
            log.warning("passed over: %s", error)
    return found


@dataclass(frozen=True)
class StoredTs:
    """As a `ts.xyz` has it: the metal first, H2 last, and each atom's site from 1."""

    atoms: ase.Atoms

    @property
    def ligands(self) -> list[str]:
        """The SMILES on each site."""
        return self.atoms.info["ligands"].split()

    @property
    def d_hh(self) -> float:
        """In Å."""
        return float(self.atoms.get_distance(-1, -2))

    @cached_property
    def bent(self) -> tuple[int, int]:
        """The trans sites that H2 lies along."""
        from_metal = self.atoms.positions - self.atoms.positions[0]
        donors = [min(from_metal[self.atoms.arrays["site"] == site], key=np.linalg.norm) for site in range(1, 5)]
        spans = np.array([donors[one] - donors[other] for one, other in AXES])
        along = abs(spans @ (from_metal[-1] - from_metal[-2])) / np.linalg.norm(spans, axis=1)
        return AXES[along.argmax()]

    def sites_like(self, adduct: Adduct, site: int) -> list[int]:
        """Those that hold the ligand of the adduct's site, on the same axis: the bent one or the straight one."""
        return [
            stored_site
            for stored_site in np.roll(range(4), -site).tolist()
            if self.ligands[stored_site] == adduct.complex.ligands[site].smiles
            and (stored_site in self.bent) == (site in adduct.bent)
        ]


def related_ts(relatives: Sequence[Path]) -> list[StoredTs]:
    """Of every converged channel of these jobs, in their order."""
    return [StoredTs(atoms) for folder in relatives for atoms in readable(ts_files(folder))]


def usual_d_hh(adduct: Adduct, related: Sequence[StoredTs]) -> float | None:
    """The mean, in Å, of the transition states that share the most ligands with it, each on the same axis."""
    shared = [sum(bool(stored.sites_like(adduct, site)) for site in range(4)) for stored in related]
    if not any(shared):
        return None
    return fmean(stored.d_hh for stored, count in zip(related, shared, strict=True) if count == max(shared))


def grafted(adduct: Adduct, positions: Array, related: Sequence[StoredTs]) -> Array:
    """New positions, in which each ligand that a related transition state has on the same axis is posed as there."""
    complex_ = adduct.complex
    posed = positions.copy()
    for site, ligand in enumerate(complex_.ligands):
        matches = [(stored.atoms, match) for stored in related for match in stored.sites_like(adduct, site)]
        if matches:
            atoms, stored_site = matches[0]
            template = atoms.positions * ANGSTROM
            of_ligand = np.flatnonzero(atoms.arrays["site"] == stored_site + 1)
            local = (template[of_ligand] - template[0]) @ _frame(template, of_ligand[ligand.donor]).T
            posed[complex_.atoms_of[site]] = local @ _frame(posed, complex_.donors[site]) + posed[0]
    return posed


def _frame(positions: Array, donor: int) -> Array:
    """Unit rows: along the bond, across it and H2, and towards H2."""
    bond = positions[donor] - positions[0]
    across = np.cross(bond, positions[-2:].mean(0) - positions[0])
    axes = np.array([bond, across, np.cross(bond, across)])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)
