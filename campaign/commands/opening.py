"""What is checked and stored whenever a campaign is opened."""

import os
import shutil
import weakref
from collections.abc import Mapping
from pathlib import Path
from tempfile import mkdtemp

from campaign.commands import dry_run
from campaign.features import cache
from campaign.settings import Loop, Objective
from campaign.settings.section import Section
from campaign.space.pool import Pool
from campaign.space.protocol import SearchSpace
from campaign.store.agreement import agree
from campaign.store.records import CHANNEL
from campaign.store.store import Store
from oracles.errors import SetupError
from oracles.quantities import as_settings
from oracles.task import Oracle

TRIED = 1000  # candidates that the oracle must all refuse for the whole campaign to be refused


def check_objective(objective: Objective, oracle: Oracle, loop: Loop) -> None:
    """Raises `SetupError` if the oracle lacks one of the objective's properties, or the loop does not suit it."""
    missing = [name for name in objective.names if name not in oracle.properties]
    if missing and oracle.properties:
        raise SetupError(f"[objective] names {missing[0]!r}, but the oracle gives {', '.join(oracle.properties)}")
    kinds = [criterion.kind for criterion in objective.objectives]
    if loop.stop_early and kinds not in (["minimize"], ["window"]):
        raise SetupError("[loop] stop_early needs one property, to minimize or to bring into a window")


def check_pool(pool: Pool, oracle: Oracle) -> None:
    """Raises `SetupError` if there is no candidate that the oracle can treat."""
    rows = dry_run.sample(pool, TRIED)
    if not len(rows):
        raise SetupError("[space] exclude leaves no candidate; shorten it")
    refused, fault = dry_run.refusals(pool, oracle, rows)
    if fault and refused == len(rows):
        raise fault


def feature_cache(store: Store) -> cache.Cache:
    """The campaign's own. Where that cannot be written, a temporary copy, which is removed when it is let go."""
    path = store.folder / cache.FILE
    if not store.read_only and (not path.exists() or os.access(path, os.W_OK)):
        return cache.Cache(store.folder)
    scratch = Path(mkdtemp())
    if path.exists():
        shutil.copyfile(path, scratch / cache.FILE)
    copy = cache.Cache(scratch)
    weakref.finalize(copy, shutil.rmtree, scratch, ignore_errors=True)
    return copy


def store_settings(
    store: Store, space: SearchSpace, oracle: Oracle, objective: Objective, sections: Mapping[str, Section], seed: int
) -> None:
    """Stores what has changed. Raises `SetupError` if new results could then not be compared with the stored ones."""
    fixed = space.identity() | {f"oracle {key}": value for key, value in oracle.identity().items()}
    if oracle.channel:
        fixed[CHANNEL] = oracle.channel
    free = {"seed": seed, "columns": space.columns} | space.filters()
    free["properties"] = list(oracle.properties or objective.names)
    declared = as_settings(oracle.quantities)
    if declared or "quantities" in store.settings():  # most oracles declare nothing, and then nothing is written
        free["quantities"] = declared
    for name, section in {"objective": objective, **sections}.items():
        # The user's own functions are stored as the word "own".
        free[name] = section.model_dump(mode="json", exclude_defaults=True, fallback=lambda _: "own")
    agree(store, fixed, free, {name: part.key for name, part in space.named.items()})
