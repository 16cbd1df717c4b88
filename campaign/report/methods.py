"""A methods paragraph. It says only what was done, and for which results."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from campaign.store.history import in_force
from campaign.store.records import MIXED, Evaluation
from campaign.surrogates import surrogate_for
from oracles import citations
from oracles.citations import Citations
from oracles.task import LOWEST

if TYPE_CHECKING:
    from campaign.report.analysis import Analysis

NUMERALS = dict(enumerate(["I", "II", "III", "IV", "V", "VI", "VII", "VIII"], 1))
ORIGINS = {"told": "supplied unasked", "requested": "chosen by hand", "random": "chosen at random"}
BUILT_IN = "h2-activation", "properties", "coupling"
# A job records every library that it loaded. These count only if the paragraph cites what they do.
CITED_BY = {"pyscf": citations.PYSCF, "tblite": citations.XTB, "dftd4": citations.XTB, "dftd3": citations.D3}


def methods(analysis: Analysis) -> tuple[str, list[str]]:
    """The text, and its numbered references."""
    cite, provenance = Citations(), analysis.store.provenance()
    results = [pick for pick in analysis.finished if pick.status in ("ok", "barrierless")]
    computed = [result for result in results if provenance[result.id][0] is not None]
    text = [_space(analysis), *_counts(analysis), *_picking(analysis, cite)]
    text += _sources(analysis, computed, len(results) - len(computed), cite)
    text += _channel(analysis.status["channel"], results)
    if doubts := len(analysis.status["in_doubt"]):
        text.append(f"Of the results, {doubts} {_be(doubts, 'is', 'are')} in doubt, as listed with the shortlist.")
    used = {pair for result in computed for pair in json.loads(provenance[result.id][1] or "{}").items()}
    if analysis.store.settings()["oracle kind"] in BUILT_IN:
        used = {(name, release) for name, release in used if name not in CITED_BY or CITED_BY[name] in cite.references}
    programs = [f"vaska-campaign {version('vaska-campaign')}", *map(" ".join, sorted(used))]
    text.append(f"Software: {', '.join(programs)}.")
    return " ".join(text), [f"{reference}." for reference in cite.references]


def _space(analysis: Analysis) -> str:
    space, size = analysis.space, analysis.strategy.pool.size
    if not space.of_ligands:
        return f"The search space held {size:,} structures."
    metal = f"{space.metal}({NUMERALS.get(space.oxidation_state, space.oxidation_state)})"
    return f"The search space held {size:,} {space.geometry.name} {metal} complexes of {len(space.ligands)} ligands."


def _counts(analysis: Analysis) -> Iterator[str]:
    status = analysis.status
    if not status["evaluations"]:
        yield "Nothing has been evaluated yet."
        return
    origins = ", ".join(
        f"{count} {ORIGINS.get(method, 'chosen by ' + method.replace('-', ' '))}"
        for method, count in Counter(pick.method for pick in analysis.finished).items()
    )
    endings = {"barrierless": "had no barrier", "stopped": "ended early, unconverged", "failed": "failed"}
    outcomes = [f"{status['ok']} gave numbers", *(f"{status[key]} {endings[key]}" for key in endings if status[key])]
    yield f"Of {status['evaluations']} evaluations ({origins}), {', '.join(outcomes)}."
    if status["core_hours"] and not analysis.strategy.oracle.instant:
        yield f"The work done here cost {status['core_hours']:.3g} core-hours."


def _picking(analysis: Analysis, cite: Citations) -> Iterator[str]:
    if rounds := [pick.round for pick in analysis.finished if pick.id in analysis.expected]:
        surrogates = [_surrogate(analysis, model, cite) for model in in_force(analysis.store, "model", rounds)]
        yield f"The surrogate was {', and later '.join(dict.fromkeys(surrogates))}."
    if rounds := [pick.round for pick in analysis.finished if pick.method not in ("told", "requested")]:
        yield f"The random seed was {', and later '.join(map(str, in_force(analysis.store, 'seed', rounds)))}."


def _surrogate(analysis: Analysis, model: dict[str, Any], cite: Citations) -> str:
    """From the stored settings, where the user's own code is written `own`."""
    name = model.get("surrogate", "gp")
    if name == "own":
        return "a model of the authors'"
    usual = () if analysis.space.of_ligands else analysis.strategy.oracle.features
    names = surrogate_for(name, model.get("features", ()), usual)[1]
    features = ", ".join("features of the authors'" if feature == "own" else str(feature) for feature in names)
    kind = f"a Gaussian process{cite(citations.GAUSSIAN_PROCESSES)}" if name == "gp" else f"a {name} model"
    return f"{kind} using {features or 'a kernel over the ligands on each site'}"


def _sources(analysis: Analysis, computed: Sequence[Evaluation], told: int, cite: Citations) -> Iterator[str]:
    settings = analysis.store.settings()
    kind, level = settings["oracle kind"], settings.get("oracle level")
    if told and not computed:
        yield "All results were obtained elsewhere, by methods that are not recorded here."
    elif told:
        yield (
            f"Of the results, {told} {_be(told, 'was', 'were')} obtained elsewhere, by methods that are not recorded "
            f"here; what follows holds for the other {len(computed)}."
        )
    if not computed:
        return
    if kind in BUILT_IN:
        from campaign.report.theory import Theory  # loads PySCF

        species = [analysis.surrogates.candidate_of(result).complex.species for result in computed]
        yield from Theory(analysis.strategy.oracle, computed, species, analysis.space.of_ligands, cite).sentences()
    elif kind == "table":
        yield "Results were read from a table."
    else:
        yield f"Results came from the authors' own code{f', at the level {level}' if level else ''}."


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


def _be(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural
