"""A methods paragraph. It says only what was done, and for which results. The oracle writes its own part."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from campaign.report.findings import Findings
from campaign.store.history import in_force
from campaign.store.records import MIXED, Evaluation
from campaign.surrogates import surrogate_for
from oracles import citations
from oracles.citations import Citations
from oracles.task import LOWEST, Outcome

ORIGINS = {"told": "supplied unasked", "requested": "chosen by hand", "random": "chosen at random"}


def methods(findings: Findings) -> tuple[str, list[str]]:
    """The text, and its numbered references."""
    cite = Citations()
    provenance = findings.store.provenance()
    results = [pick for pick in findings.finished if pick.status in ("ok", "barrierless")]
    computed = [result for result in results if provenance[result.id][0] is not None]
    sentences = [
        f"The search space held {findings.space.describe(findings.strategy.pool.size)}.",
        *_counts(findings),
        *_picking(findings, cite),
        *_told(len(results) - len(computed), len(computed)),
        *_computed(findings, computed, cite),
        *_channel(findings.status["channel"], results),
    ]
    if in_doubt := len(findings.status["in_doubt"]):
        verb = "is" if in_doubt == 1 else "are"
        sentences.append(f"Of the results, {in_doubt} {verb} in doubt, as listed with the shortlist.")
    loaded = {pair for result in computed for pair in json.loads(provenance[result.id][1] or "{}").items()}
    programs = [f"vaska-campaign {version('vaska-campaign')}"]
    programs += [f"{name} {release}" for name, release in sorted(loaded) if findings.oracle.has_used(name, cite)]
    sentences.append(f"Software: {', '.join(programs)}.")
    return " ".join(sentences), [f"{reference.removesuffix('.')}." for reference in cite.references]


def _counts(findings: Findings) -> Iterator[str]:
    status = findings.status
    if not status["evaluations"]:
        yield "Nothing has been evaluated yet."
        return
    origins = ", ".join(
        f"{count} {ORIGINS.get(method, 'chosen by ' + method.replace('-', ' '))}"
        for method, count in Counter(pick.method for pick in findings.finished).items()
    )
    without_numbers = {
        "had no barrier": status["barrierless"],
        "ended early, unconverged": status["stopped"],
        "failed": status["failed"],
    }
    outcomes = [f"{status['ok']} gave numbers"]
    outcomes += [f"{count} {phrase}" for phrase, count in without_numbers.items() if count]
    yield f"Of {status['evaluations']} evaluations ({origins}), {', '.join(outcomes)}."
    if status["core_hours"] and not findings.oracle.instant:
        yield f"The work done here cost {status['core_hours']:.3g} core-hours."


def _picking(findings: Findings, cite: Citations) -> Iterator[str]:
    modelled = [pick.round for pick in findings.finished if pick.id in findings.predictions_at_picking]
    if modelled:
        surrogates = [_surrogate(findings, model, cite) for model in in_force(findings.store, "model", modelled)]
        yield f"The surrogate was {', and later '.join(dict.fromkeys(surrogates))}."
    seeded = [pick.round for pick in findings.finished if pick.method not in ("told", "requested")]
    if seeded:
        yield f"The random seed was {', and later '.join(map(str, in_force(findings.store, 'seed', seeded)))}."


def _surrogate(findings: Findings, model: Mapping[str, Any], cite: Citations) -> str:
    """From the stored settings, where the user's own code is written `own`."""
    name = model.get("surrogate", "gp")
    if name == "own":
        return "a model of the authors'"
    default_features = findings.space.default_features(findings.oracle.features)
    names = surrogate_for(name, model.get("features", ()), default_features)[1]
    features = ", ".join("features of the authors'" if feature == "own" else str(feature) for feature in names)
    kind = f"a Gaussian process{cite(citations.GAUSSIAN_PROCESSES)}" if name == "gp" else f"a {name} model"
    return f"{kind} using {features or 'a kernel over the ligands on each site'}"


def _told(told: int, computed: int) -> Iterator[str]:
    elsewhere = "obtained elsewhere, by methods that are not recorded here"
    if told and not computed:
        yield f"All results were {elsewhere}."
    elif told:
        verb = "was" if told == 1 else "were"
        yield f"Of the results, {told} {verb} {elsewhere}; what follows holds for the other {computed}."


def _computed(findings: Findings, results: Sequence[Evaluation], cite: Citations) -> Iterator[str]:
    if not results:
        return
    molecules = [findings.strategy.index.candidate_of(result).complex for result in results]
    outcomes = [
        Outcome(
            "ok" if result.status == "ok" else "barrierless",
            result.properties,
            result.reason or "",
            channel=result.channel,
        )
        for result in results
    ]
    yield findings.oracle.methods(molecules, outcomes, cite)


def _channel(channel: str | None, results: Sequence[Evaluation]) -> Iterator[str]:
    if not (channel and results):
        return
    if channel == MIXED:
        yield "Each barrier is of one channel, and not all of the same one, so they are not comparable."
    elif channel == LOWEST:
        counts = Counter(result.channel for result in results)
        split = ", ".join(f"{name or 'not stated'} for {count}" for name, count in counts.most_common())
        yield f"Each result stands for its complex's lowest channel ({split})."
    else:
        yield f"All results stand for the channel {channel}; another may lie lower."
