"""Recording results that were computed elsewhere, and taking back wrong ones."""

import logging
from collections.abc import Sequence

from campaign.commands.recording import LeftOutError, Recorder, stored_pick
from campaign.results.tables import property_names
from campaign.settings import Objective
from campaign.space.protocol import SearchSpace
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.errors import SetupError
from oracles.tables.results import ResultSheet, ResultTable
from oracles.tables.sheets import FAULTS_SHOWN

log = logging.getLogger(__name__)

UNITS = "units"  # the setting that holds what headers have said of properties with no declared unit


def tell(store: Store, space: SearchSpace, source: str, rows: ResultSheet) -> int:
    """Records a table, all or nothing, and is harmless when repeated. Returns how many rows were news."""
    with store.transaction():
        settings = store.settings()
        units = settings.get(UNITS, {})
        quantities = store.quantities()
        objectives = [criterion.name for criterion in Objective(**settings["objective"]).objectives]
        table = ResultTable(rows, units, property_names(store, store.everything()), quantities)
        told = [(table.sheet.lines[row], names, table.outcome(row)) for row, names in table.rows()]
        recorder = Recorder(store, space, objectives, quantities)
        news = 0
        left_out = []
        # Rows without an objective come last, so that they find the result that they add to.
        for line, names, outcome in sorted(told, key=lambda row: not recorder.is_result(row[2])):
            try:
                news += recorder.record(names, outcome)
            except LeftOutError as error:
                left_out.append((line, error))
            except SetupError as error:
                table.faults.add(line, error)
        table.faults.check("Nothing was recorded")
        if left_out and not news and table.values.keys().isdisjoint(objectives) and "status" not in table.sheet:
            raise SetupError(
                f"{source} has no column {' or '.join(objectives)}, so its rows are no results; its columns are "
                f"{', '.join(filter(None, table.sheet.header))}. Nothing was recorded"
            )
        if table.new_units:
            store.set(UNITS, units | table.new_units)
    for line, why in left_out[:FAULTS_SHOWN]:
        log.warning("%s, line %d is left out: %s", source, line, why)
    empty = sum(outcome is None for *_, outcome in told) + len(left_out)
    log.info("recorded %d; %d known already; %d left empty", news, len(told) - news - empty, empty)
    return news


def retract(store: Store, space: SearchSpace, names: Sequence[str], why: str, undo: bool) -> Evaluation:
    """Takes back the result of the candidate with these names, or with `undo` puts it back. Returns the pick."""
    with store.transaction():
        pick = stored_pick(store, space, names)
        if not pick or not pick.status:
            raise SetupError(f"{' '.join(names)} has no result")
        if undo:
            if pick.failure != "retracted" or not store.retractions(pick.id):
                raise SetupError(f"{pick} does not stand as retracted")
            if store.retracted_before_widening(pick.id):
                raise SetupError(
                    f"{pick.label} was retracted before the campaign was widened, so its numbers are of one channel; "
                    "`campaign retry` computes it anew, or `campaign tell` takes its lowest"
                )
            store.restore(pick.id)
        elif pick.failure != "retracted":
            store.retract(pick, why)
        return store.evaluations("id = ?", pick.id)[0]
