"""Properties that are wanted only after a complex has its result."""

from collections.abc import Sequence
from dataclasses import replace

from acquisition.criteria import ranking
from campaign.dispatch.messages import JobResult
from campaign.settings import Objective
from campaign.store.records import Evaluation
from campaign.store.store import Store
from oracles.task import Outcome


def request(store: Store, keys: Sequence[str], wanted: Sequence[str]) -> None:
    """Asks whichever driver runs for what these results lack, even if they were told or it has failed before."""
    with store.transaction("DEFERRED"):
        results = [pick for pick in store.find_all(keys) if pick.status == "ok"]
    for pick in results:
        if missing := [name for name in wanted if name not in pick.properties]:
            with store.transaction():
                store.request(pick.id, missing)
        elif pick.id in store.requests():  # left by an interrupted `evaluate`, under other settings
            with store.transaction():
                store.drop_request(pick.id)


def requested(store: Store, wanted: Sequence[str]) -> list[Evaluation]:
    """The results to which `evaluate` wants properties added, less any that this driver's settings lack."""
    picks = [pick for pick, names in store.requests().items() if set(names) <= set(wanted)]
    return [store.evaluation(pick) for pick in picks]


def due(store: Store, objective: Objective, wanted: Sequence[str]) -> list[Evaluation]:
    """The computed results that lack a property, the best first by the criteria that all can be ranked on."""
    lacking = store.lacking(wanted)
    criteria = [
        criterion for criterion in objective.criteria if all(criterion.name in pick.properties for pick in lacking)
    ]
    ranked = ranking(criteria, [pick.properties for pick in lacking])
    return [lacking[index] for index in dict.fromkeys([*ranked, *range(len(lacking))])]


def along_its_channel(pick: Evaluation, result: JobResult) -> JobResult:
    """The job's result with the numbers of the pick's channel, since those of another do not belong beside them."""
    outcome = result.outcome
    if not (outcome and outcome.channel and pick.channel) or outcome.channel == pick.channel:
        return result
    missing = Outcome("failed", reason=f"the oracle answered for {outcome.channel}, not for {pick.channel}")
    same = outcome.channels.get(pick.channel, missing)
    same = replace(same, channels=outcome.channels, gradient_calls=outcome.gradient_calls)
    return replace(result, state=same.status, reason=same.reason, outcome=same)
