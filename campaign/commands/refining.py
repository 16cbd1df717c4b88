"""The best results again at another level, in a campaign of their own under `levels`."""

import hashlib
import logging
import re
from collections.abc import Mapping, Sequence
from copy import replace
from pathlib import Path

from campaign.results.summary import LEVELS
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import DamagedFileError, SetupError
from oracles.task import Oracle

log = logging.getLogger(__name__)

REFINED_FROM = "refined from"  # a refinement's setting: by complex, a digest of the structures that it was given


def shortlist(store: Store, oracle: Oracle, ranked: Sequence[Evaluation], top: int) -> list[Evaluation]:
    """The first `top` that the oracle can refine. Those that are passed over on the way are named."""
    if top < 1:
        raise SetupError(f"top is {top}; it must be at least 1")
    computed = (pick for pick in ranked if pick.status == "ok" and pick.folder)
    if not any(oracle.structures_to_refine(_folder(store, pick)) for pick in computed):
        raise SetupError("there is no transition state to refine; first run a campaign whose oracle finds them")
    chosen: list[Evaluation] = []
    for pick in ranked:
        if obstacle := _obstacle(store, oracle, pick):
            log.warning("%s is passed over: %s", pick.label, obstacle)
        else:
            chosen.append(pick)
        if len(chosen) == top:
            break
    if not chosen:
        raise SetupError("there is no transition state to refine: none of the results has one that can be read")
    return chosen


def folder_for(store: Store, refining_oracle: Oracle) -> Path:
    """The folder of the campaign that holds the results at this oracle's level."""
    return store.folder / LEVELS / re.sub(r"[^\w+*(),.-]", "_", refining_oracle.identity()["level"])


def sources(store: Store, picks: Sequence[Evaluation]) -> dict[str, Path]:
    """Each one's job folder, by its key."""
    return {pick.key: _folder(store, pick) for pick in picks}


def digests(store: Store, oracle: Oracle, picks: Sequence[Evaluation]) -> dict[str, str]:
    """By each one's key, a digest of the structures that its refinement reads."""
    found = {}
    for pick in picks:
        contents = b"".join(path.read_bytes() for path in sorted(oracle.structures_to_refine(_folder(store, pick))))
        found[pick.key] = hashlib.sha256(contents).hexdigest()[:16]
    return found


def shelve_others(refinement: Store, picks: Sequence[Evaluation]) -> None:
    """Puts off what an interrupted `refine` left waiting, unless it is among these."""
    keys = {pick.key for pick in picks}
    with refinement.transaction():
        for waiting in refinement.pending():
            if waiting.key not in keys:
                refinement.hand_to(waiting.id, "shelf")


def stale(refinement: Store, store: Store, picks: Sequence[Evaluation], current: Mapping[str, str]) -> list[Evaluation]:
    """Those of the picks that were refined, or are being refined, at other structures than the `current` digests'."""
    stored = refinement.settings().get(REFINED_FROM, {})
    refined_at = _times_recorded(refinement)
    computed_at = _times_recorded(store)
    found = []
    for pick in picks:
        refined = refinement.find(pick.key)
        if not refined:
            continue
        if pick.key in stored:
            replaced = stored[pick.key] != current[pick.key]
        else:  # formats 1 and 2 kept no digest
            replaced = refined_at.get(refined.id, "") < computed_at[pick.id]
        if replaced:
            found.append(pick)
    return found


def begin(
    refinement: Store, picks: Sequence[Evaluation], outdated: Sequence[Evaluation], current: Mapping[str, str]
) -> None:
    """Reopens the refinements that are `outdated` or failed, and stores the `current` digests of their structures."""
    with refinement.transaction():
        for pick in picks:
            refined = refinement.find(pick.key)
            if not refined:
                continue
            if pick in outdated:
                refinement.retract(refined, "its structures were replaced")
            if pick in outdated or refined.status == "failed":
                refinement.reopen(refined.id)
        stored = refinement.settings().get(REFINED_FROM, {})
        if not current.items() <= stored.items():
            refinement.set(REFINED_FROM, {**stored, **current})


def inheriting(refined: Evaluation, source: Evaluation) -> Evaluation:
    """What is in doubt about the structures stays so at any level. Its names are the source's too."""
    if refined.status != "ok":
        return replace(refined, ligands=source.ligands)
    reason = "; ".join(dict.fromkeys(filter(None, [refined.reason, source.reason])))
    return replace(refined, ligands=source.ligands, reason=reason, channel=refined.channel or source.channel)


def _folder(store: Store, pick: Evaluation) -> Path:
    assert pick.folder
    return store.folder / pick.folder


def _obstacle(store: Store, oracle: Oracle, pick: Evaluation) -> str:
    """Why it cannot be refined, or nothing if it can."""
    if pick.status == "barrierless":
        return "it is barrierless, so it has no transition state"
    if not pick.folder:
        return "its result was not computed here, so it has no structures"
    try:
        return "" if oracle.refinable(_folder(store, pick)) else "its job left no structures"
    except DamagedFileError as error:
        return str(error)


def _times_recorded(store: Store) -> dict[int, str]:
    return {pick: recorded for pick, (_host, _versions, recorded) in store.provenance().items()}
