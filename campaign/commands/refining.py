"""The best results again at another level, in a campaign of their own under `levels`."""

import hashlib
import logging
from collections.abc import Sequence
from copy import replace
from pathlib import Path

from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import DamagedFileError, SetupError
from oracles.molecules.xyz import read_structure
from oracles.reactions.h2_activation.structures import ts_files

log = logging.getLogger(__name__)

STRUCTURES = "ts.xyz", "reactant.xyz"
REFINED_FROM = "refined from"  # a refinement's setting: by complex, a digest of the structures that it was given


def shortlist(store: Store, ranked: Sequence[Evaluation], top: int) -> list[Evaluation]:
    """The first `top` whose structures can be read. Those that are passed over on the way are named."""
    if top < 1:
        raise SetupError(f"top is {top}; it must be at least 1")
    if not any(pick.status == "ok" and pick.folder and any(_folder(store, pick).glob("*.xyz")) for pick in ranked):
        raise SetupError("there is no transition state to refine; run an h2-activation campaign first")
    chosen: list[Evaluation] = []
    for pick in ranked:
        if fault := _fault(store, pick):
            log.warning("%s is passed over: %s", pick.label, fault)
        else:
            chosen.append(pick)
        if len(chosen) == top:
            break
    if not chosen:
        raise SetupError("there is no transition state to refine: none of the results has one that can be read")
    return chosen


def sources(store: Store, picks: Sequence[Evaluation]) -> dict[str, Path]:
    """Each one's job folder, by its key."""
    return {pick.key: _folder(store, pick) for pick in picks}


def shelve_others(refinement: Store, picks: Sequence[Evaluation]) -> None:
    """Puts off what an interrupted `refine` left waiting, unless it is among these."""
    keys = {pick.key for pick in picks}
    with refinement.transaction():
        for waiting in refinement.pending():
            if waiting.key not in keys:
                refinement.hand_to(waiting.id, "shelf")


def stale(refinement: Store, store: Store, picks: Sequence[Evaluation]) -> list[Evaluation]:
    """Those of the picks that were refined, or are being refined, at structures that have since been replaced."""
    digests, found = refinement.settings().get(REFINED_FROM, {}), []
    refined_at, computed_at = ({pick: row[2] for pick, row in it.provenance().items()} for it in (refinement, store))
    for pick in picks:
        if not (refined := refinement.find(pick.key)):
            continue
        if pick.key in digests:
            replaced = digests[pick.key] != _digest(_folder(store, pick))
        else:  # formats 1 and 2 kept no digest
            replaced = refined_at.get(refined.id, "") < computed_at[pick.id]
        if replaced:
            found.append(pick)
    return found


def begin(refinement: Store, store: Store, picks: Sequence[Evaluation], outdated: Sequence[Evaluation]) -> None:
    """Reopens the refinements that are `outdated` or failed, and notes which structures they all stand for."""
    with refinement.transaction():
        for pick in picks:
            if not (refined := refinement.find(pick.key)):
                continue
            if pick in outdated:
                refinement.retract(refined, "its structures were replaced")
            if pick in outdated or refined.status == "failed":
                refinement.reopen(refined.id)
        known = refinement.settings().get(REFINED_FROM, {})
        digests = known | {pick.key: _digest(_folder(store, pick)) for pick in picks}
        if digests != known:
            refinement.set(REFINED_FROM, digests)


def inheriting(refined: Evaluation, source: Evaluation) -> Evaluation:
    """What is in doubt about the structures stays so at any level. Its names are the source's too."""
    if refined.status != "ok":
        return replace(refined, ligands=source.ligands)
    reason = "; ".join(dict.fromkeys(filter(None, [refined.reason, source.reason])))
    return replace(refined, ligands=source.ligands, reason=reason, channel=refined.channel or source.channel)


def _folder(store: Store, pick: Evaluation) -> Path:
    assert pick.folder
    return store.folder / pick.folder


def _fault(store: Store, pick: Evaluation) -> str:
    if pick.status == "barrierless":
        return "it is barrierless, so it has no transition state"
    if not pick.folder:
        return "its result was not computed here, so it has no structures"
    try:
        folder = _folder(store, pick)
        for path in dict.fromkeys([*(folder / name for name in STRUCTURES), *ts_files(folder)]):
            read_structure(path)
    except DamagedFileError as error:
        return str(error)
    return ""


def _digest(folder: Path) -> str:
    """Of the structures of every channel."""
    paths = sorted(path for name in STRUCTURES for path in folder.rglob(name))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]
