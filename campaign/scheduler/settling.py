"""Charging an attempt that has ended, and recording what it found."""

from dataclasses import replace

from campaign.dispatch.job import Job
from campaign.dispatch.messages import JobResult
from campaign.scheduler.additions import along_its_channel
from campaign.store.records import Attempt
from campaign.store.store import Store


def job_of(store: Store, attempt: Attempt) -> Job:
    """The files and the worker of a stored attempt."""
    return Job(store.folder / attempt.folder, attempt.id)


def settle(store: Store, attempt: Attempt, result: JobResult) -> JobResult:
    """Ends the attempt and stores what it found, in one transaction. Returns the job's result as it was recorded."""
    with store.transaction():
        if result.fault and store.paused_since(attempt.id):  # it began under a set-up that has proved broken
            result = replace(result, state="taken back", outcome=None, fault="")
        if attempt.purpose == "addition" and result.outcome:
            result = _add_to_result(store, attempt, result)
        elif attempt.purpose == "result" and result.outcome:
            store.add_result(attempt.pick, result.outcome, attempt.id)
        calls = result.outcome.gradient_calls if result.outcome and attempt.purpose != "control" else None
        store.end_attempt(
            attempt, result.state, result.reason, result.core_seconds, calls, result.host, result.versions
        )
        if result.traceback:
            store.mark_attempt(attempt, fault=result.fault, traceback=result.traceback)
    return result


def _add_to_result(store: Store, attempt: Attempt, result: JobResult) -> JobResult:
    pick = store.evaluation(attempt.pick)
    result = along_its_channel(pick, result)
    if result.outcome and result.outcome.status == pick.status == "ok":  # unless it has been retracted meanwhile
        store.complete(pick, result.outcome)
    store.drop_request(pick.id)
    return result
