"""The tables of results and of channels, from the store alone: they load no chemistry."""

import json
import re
from collections.abc import Iterable, Sequence

from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.task import Outcome

type Cell = str | float | None
type Rows = tuple[list[str], list[list[Cell]]]  # a header, and rows under it
type Column = tuple[str, Sequence[Cell]]

ATOM_CHARGE = re.compile(r"([+-])(\d*)(?::\d+)?\]")  # in a canonical SMILES, which writes +2 and never ++
# Databases of formats 1 and 2 hold this level for a user's calculator that was given no label.
UNLABELLED = "pbe-d3/def2-svp"


def property_names(store: Store, results: Sequence[Evaluation | Outcome]) -> list[str]:
    """The oracle's properties, then any others that these results hold."""
    held = [name for result in results for name in result.properties]
    return list(dict.fromkeys([*store.settings()["properties"], *held]))


def distinct(names: Iterable[str]) -> list[str]:
    """A name that is taken gets a number: `status`, `status_2`."""
    names = list(names)
    found: dict[str, None] = {}
    for name in names:
        free = name
        number = 1
        while free in found or (free != name and free in names):
            number += 1
            free = f"{name}_{number}"
        found[free] = None
    return list(found)


def results(store: Store, picks: Sequence[Evaluation] | None = None, provenance: bool = False) -> Rows:
    """A row for each of these picks, or by default for each finished one, in the order picked."""
    with store.transaction("DEFERRED"):
        if picks is None:
            picks = [pick for pick in store.everything() if pick.status]
        properties = property_names(store, picks)
        labels: list[Column] = []
        if store.channel() or any(pick.channel for pick in picks):
            labels.append(("channel", [pick.channel for pick in picks]))
        if "oxidation_state" in store.settings():
            labels.append(("charge", _charges(store, picks)))
        return _rows(
            [*_identifying(store, picks), ("status", [pick.status for pick in picks])],
            labels,
            [(name, [pick.properties.get(name) for pick in picks]) for name in properties],
            [
                ("core_seconds", [round(pick.core_seconds, 2) for pick in picks]),
                ("gradient_calls", [pick.gradient_calls for pick in picks]),
                ("reason", [pick.reason for pick in picks]),
            ],
            _provenance(store, picks) if provenance else [],
        )


def channels(store: Store, picks: Sequence[Evaluation] | None = None) -> Rows:
    """A row for each channel that was weighed, also of picks that wait for their others."""
    with store.transaction("DEFERRED"):
        if picks is None:
            picks = store.everything()
        standing = [pick for pick in picks if pick.failure != "retracted"]
        weighed = [(pick, outcome) for pick in standing for outcome in store.channels(pick.id).values()]
        outcomes = [outcome for _, outcome in weighed]
        properties = property_names(store, outcomes)
        estimates: list[Column] = []
        for name in dict.fromkeys(name for outcome in outcomes for name in outcome.estimates):
            means, sds = zip(*(outcome.estimates.get(name, (None, None)) for outcome in outcomes), strict=True)
            estimates += [(f"{name}_estimate", list(means)), (f"{name}_estimate_sd", list(sds))]
        return _rows(
            [*_identifying(store, [pick for pick, _ in weighed]), ("status", [outcome.status for outcome in outcomes])],
            [("channel", [outcome.channel for outcome in outcomes])],
            [(name, [outcome.properties.get(name) for outcome in outcomes]) for name in properties],
            [*estimates, ("reason", [outcome.reason for outcome in outcomes])],
            [],
        )


def _rows(
    first: list[Column], labels: list[Column], properties: list[Column], last: list[Column], extras: list[Column]
) -> Rows:
    """Where names clash, `first` and `last` keep theirs, then the user's `properties`, then the rest."""
    by_priority = [*first, *last, *properties, *labels, *extras]
    titles = dict(zip(map(id, by_priority), distinct(name for name, _ in by_priority), strict=True))
    columns = [*first, *labels, *properties, *last, *extras]
    rows = zip(*(cells for _, cells in columns), strict=True)
    return [titles[id(column)] for column in columns], [list(row) for row in rows]


def _identifying(store: Store, picks: Sequence[Evaluation]) -> list[Column]:
    sites = [(site, [pick.ligands[site] for pick in picks]) for site in store.settings()["columns"]]
    return [*sites, ("round", [pick.round for pick in picks])]


def _charges(store: Store, picks: Sequence[Evaluation]) -> list[int]:
    """Of each whole complex. A chelate's name stands on each of its sites, and counts on the first."""
    settings = store.settings()
    repeats = {site for chelate in settings.get("chelates", []) for site in chelate[1:]}
    sites = [column for site, column in enumerate(settings["columns"]) if site not in repeats]
    charges = {
        name: sum(int(sign + (size or "1")) for sign, size in ATOM_CHARGE.findall(smiles))
        for name, smiles in store.ligands().items()
    }
    return [settings["oxidation_state"] + sum(charges[pick.ligands[site]] for site in sites) for pick in picks]


def _provenance(store: Store, picks: Sequence[Evaluation]) -> list[Column]:
    settings = store.settings()
    origins = store.provenance()
    level = settings.get("oracle level") or settings["oracle kind"]
    if settings.get("oracle engine") == "ASE" and level in (UNLABELLED, settings["oracle kind"]):
        level = "ASE calculator"
    hosts, versions, times = ([origins[pick.id][field] for pick in picks] for field in range(3))
    return [
        ("level", ["told" if host is None else level for host in hosts]),
        ("host", hosts),
        ("versions", versions),
        ("recorded", times),
        ("guesses", [json.dumps(pick.guesses) for pick in picks]),
        ("folder", [pick.folder for pick in picks]),
    ]
