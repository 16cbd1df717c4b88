"""Results put into a campaign's database as a job would leave them, at no cost."""

from campaign.dispatch.messages import JobResult
from campaign.scheduler.settling import settle


def record(campaign, names, outcome, versions=None):
    """Returns the job's folder. A complex that has no numbers gets another try."""
    store, candidate = campaign.store, campaign.space.find(names.split())
    with store.transaction():
        if known := store.find(candidate.complex.key):
            store.reopen(known.id)
        else:
            store.add_pick(store.add_round("requested"), candidate, candidate.complex.key, "request")
        pick = store.find(candidate.complex.key)
        folder = f"jobs/{pick.id}-try{pick.try_}"
        result = JobResult(outcome.status, outcome.reason, 10.0, "host", outcome, versions or {})
        settle(store, store.begin_attempt(pick, {}, folder, None), result)
    (store.folder / folder).mkdir(parents=True)
    return store.folder / folder
