"""The structures that the oracle found, with their results in their comment lines."""

import logging
from collections.abc import Iterator, Sequence

import ase

from campaign.results.tables import distinct
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import DamagedFileError
from oracles.molecules.xyz import read_structure

log = logging.getLogger(__name__)

RESERVED = ["name", "complex", "kind", "charge", "multiplicity", "reason"]  # keys that no property may overwrite


def found(store: Store, picks: Sequence[Evaluation], kind: str | None = None) -> Iterator[ase.Atoms]:
    """Of the results with numbers, each structure that their jobs left. A damaged one is named and passed over."""
    for pick in picks:
        if not (pick.folder and pick.properties):
            continue
        for path in sorted((store.folder / pick.folder).glob("*.xyz")):
            if kind not in (None, path.stem):
                continue
            try:
                atoms = read_structure(path)
            except DamagedFileError as error:
                log.warning("%s; it is passed over", error)
                continue
            atoms.info |= _result_info(pick) | labels(pick, path.stem)
            yield atoms


def _result_info(pick: Evaluation) -> dict[str, float | str]:
    """Fit for a comment line."""
    cells: list[tuple[str, float | str]] = [("_".join(name.split()), value) for name, value in pick.properties.items()]
    if pick.channel:
        cells.append(("channel", pick.channel))
    keys = distinct([*RESERVED, *(name for name, _ in cells)])[len(RESERVED) :]
    info = dict(zip(keys, (value for _, value in cells), strict=True))
    if pick.reason:
        info["reason"] = " ".join(pick.reason.split())
    return info


def labels(pick: Evaluation, kind: str) -> dict[str, str]:
    """What a structure's comment line says of whose it is. Its `name` is also fit for a file."""
    return {"name": f"{pick.id:04d}-{pick.slug}-{kind}", "complex": " ".join(pick.label.split()), "kind": kind}
