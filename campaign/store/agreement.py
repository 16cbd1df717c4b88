"""Whether the settings of this run may go on from the stored campaign."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from campaign.store.store import FILE, Store
from oracles.errors import SetupError

log = logging.getLogger(__name__)


def agree(store: Store, fixed: Mapping[str, Any], free: Mapping[str, Any], ligands: Mapping[str, str]) -> None:
    """Stores the settings and each ligand name's SMILES, and logs what changed.

    Once anything is picked, a change of `fixed`, or of the meaning of a picked ligand's name, raises `SetupError`.
    """
    wanted = json.loads(json.dumps({**fixed, **free}))
    with store.transaction("DEFERRED"):  # most runs change nothing, and need not wait for the lock
        if wanted.items() <= store.settings().items() and ligands.items() <= store.ligands().items():
            return
    with store.transaction():
        stored = store.settings()
        named = store.ligands()
        changed = {key: value for key, value in wanted.items() if key not in stored or stored[key] != value}
        redefined = {name: smiles for name, smiles in ligands.items() if named.get(name) != smiles}
        picks = store.everything() if changed or redefined else []
        used = {name for pick in picks for name in pick.ligands.values()}
        clashes = [
            f"{key} was {stored[key]!r}, and is now {changed[key]!r}"
            for key in fixed
            if picks and key in changed and key in stored
        ]
        clashes += [f"ligand {name!r} was {named[name]}, and is now {ligands[name]}" for name in used & set(redefined)]
        if clashes:
            raise SetupError(
                f"{store.folder / FILE} holds results that would no longer be comparable: {'; '.join(clashes)}. "
                "Change it back, or start a campaign in another folder"
            )
        for key, value in changed.items():
            store.set(key, value)
            if key in stored and key not in ("properties", "quantities"):
                log.info("%s changed from %s to %s", key, stored[key], value)
        for name, smiles in redefined.items():
            store.name_ligand(name, smiles)
        if named and redefined:
            log.info("new ligands: %s", ", ".join(list(redefined)[:20]))
