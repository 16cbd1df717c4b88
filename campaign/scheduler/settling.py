"""Charging an attempt that has ended, and recording what it found."""

from dataclasses import replace

from campaign.dispatch.messages import JobResult
from campaign.scheduler.additions import along_its_channel
from campaign.store.records import Attempt
from campaign.store.store import Store


def settle(store: Store, attempt: Attempt, ending: JobResult) -> JobResult:
    """All in one transaction. Returns the ending as it was recorded."""
    with store.transaction():
        if ending.fault and store.paused_since(attempt.id):  # it began under a set-up that has proved broken
            ending = replace(ending, state="taken back", outcome=None, fault="")
        if attempt.purpose == "addition" and ending.outcome:
            ending = _add_to_result(store, attempt, ending)
        elif attempt.purpose == "result" and ending.outcome:
            store.add_result(attempt.pick, ending.outcome, attempt.id)
        calls = ending.outcome.gradient_calls if ending.outcome and attempt.purpose != "control" else None
        store.end_attempt(
            attempt, ending.state, ending.reason, ending.core_seconds, calls, ending.host, ending.versions
        )
        if ending.traceback:
            store.mark_attempt(attempt, fault=ending.fault, traceback=ending.traceback)
    return ending


def _add_to_result(store: Store, attempt: Attempt, ending: JobResult) -> JobResult:
    pick = store.evaluations("id = ?", attempt.pick)[0]
    ending = along_its_channel(pick, ending)
    if ending.outcome and ending.outcome.status == pick.status == "ok":  # unless it has been retracted meanwhile
        store.complete(pick, ending.outcome)
    store.drop_request(pick.id)
    return ending
