import json

import pytest
from helpers import VASKA, Instant, campaign, cli, made_up, space, write_folder
from hypothesis import given
from hypothesis import strategies as st
from recording import record

from acquisition.criteria import Criterion, best, ranking
from campaign import Campaign
from campaign.picking.replay import Replay
from oracles import Outcome

LOWEST_OF_ALL = "NMe3", "F", "NMe3", "CNMe"
NUMBER = st.integers(0, 6)
KINDS = st.sampled_from(["minimize", "maximize", "window", "constraint"])


def sized(candidate):
    return {"y": made_up(candidate), "z": len(candidate.complex.species.numbers)}


@given(st.tuples(KINDS, KINDS, KINDS), st.lists(st.fixed_dictionaries(dict.fromkeys("abc", NUMBER)), max_size=12))
def test_those_inside_the_windows_lead_and_best_agrees(kinds, rows):
    goals = [
        Criterion(name, kind, 1, 4) if kind in ("window", "constraint") else Criterion(name, kind)
        for name, kind in zip("abc", kinds, strict=True)
    ]
    order = ranking(goals, rows)
    inside = [all(1 <= rows[at][goal.name] <= 4 for goal in goals if goal.kind == "window") for at in order]
    assert inside == sorted(inside, reverse=True)
    assert best(goals, rows) == next(iter(order), None)


def test_inside_a_window_only_the_other_goal_counts_and_outside_the_nearest_is_first():
    rows = [{"y": 0, "z": 50}, {"y": 3, "z": 5}, {"y": 2, "z": 10}, {"y": 9, "z": 11}]
    assert ranking([Criterion("y", "minimize"), Criterion("z", "window", 0, 10)], rows) == [2, 1, 3, 0]
    assert ranking([Criterion("y", "maximize"), Criterion("z", "window", 0, 10)], rows) == [1, 2, 3, 0]


def test_a_window_beside_a_goal_steers_the_picks_and_every_ranking(tmp_path):
    objective = {"minimize": "y", "window": {"z": (44, 52)}}
    each = campaign(
        tmp_path, space=space(VASKA), oracle=Instant(sized), objective=objective, budget={"evaluations": 30}
    )
    each.run()
    each.evaluate(*LOWEST_OF_ALL)
    first, results = each.run(), each.results()
    inside = results[results.z.between(44, 52)]
    assert results.y.min() < inside.y.min() == first.properties["y"] == each.status()["best"]["y"]
    assert [pick.properties["y"] for pick in each.ranked()[: len(inside)]] == sorted(inside.y)
    assert results.z[6:30].between(44, 52).mean() > 0.5
    top = each.predict(20)
    assert top.z_mean.between(44, 52).all()
    assert top.y_mean.is_monotonic_increasing
    analysis = each.analysis()
    assert analysis.shortlist.y[0] == inside.y.min()
    assert analysis.results.within_windows.sum() == len(inside)
    replay = Replay.of(each.strategy, each.store.everything())
    assert sorted(replay.known[at].properties["y"] for at in replay.top) == sorted(inside.y)[:5]


@pytest.mark.parametrize(
    ("objective", "leads"),
    [
        ({"minimize": "barrier"}, True),
        ({"minimize": "free_barrier", "at_most": {"barrier": 9}}, True),
        ({"minimize": ["z", "barrier"]}, True),
        ({"minimize": "barrier", "maximize": "z"}, True),
        ({"minimize": "barrier", "at_least": {"barrier": -9}}, False),
        ({"minimize": "barrier", "at_most": {"z": 9}}, False),
        ({"minimize": "barrier", "window": {"z": (0, 9)}}, False),
        ({"window": {"barrier": (-9, 9)}}, False),
        ({"maximize": "barrier"}, False),
        ({"minimize": "z"}, False),
    ],
    ids=str,
)
def test_a_barrierless_complex_leads_where_it_is_known_to_qualify(tmp_path, objective, leads):
    each = campaign(tmp_path, objective=objective)
    record(each, "PH3 F PH3 CO", Outcome("ok", {"barrier": -3, "free_barrier": 2, "z": 1}))
    record(each, "PH3 Cl PH3 CO", Outcome("barrierless"))
    statuses = [pick.status for pick in each.ranked()]
    assert statuses == (["barrierless", "ok"] if leads else ["ok"])
    assert (each.status()["best"]["status"], "barrier" in each.status()["best"]) == (statuses[0], not leads)


def test_the_commands_mark_a_barrierless_best_and_a_doubt(tmp_path):
    folder = write_folder(tmp_path, 'kind = "h2-activation"', "evaluations = 2")
    each = Campaign.open(folder)
    record(each, "PH3 F PH3 CO", Outcome("ok", {"barrier": 4.0, "d_hh": 0.8}, "a rotamer [b]failed", channel="A1-A2"))
    record(each, "PH3 Cl PH3 CO", Outcome("barrierless", channel="B-C"))
    done = cli("run", folder)
    first, second = (line.split(maxsplit=5)[5] for line in done.stdout.splitlines()[-2:])
    assert first.split() == ["B-C", "requested", "barrierless"]
    assert " ".join(second.split()) == "4.00 0.800 A1-A2 requested in doubt: a rotamer [b]failed"
    assert "best: PH3 Cl PH3 CO along B-C (barrierless)" in done.stderr
    assert "#1 PH3 F PH3 CO is in doubt: a rotamer [b]failed" in done.stderr
    assert "channel: the lowest of each complex" in done.stderr
    status = json.loads(cli("status", folder, "--json").stdout)
    assert (status["channel"], status["best"]["channel"], status["chance_of_better"]) == ("lowest", "B-C", None)
    assert [doubt["reason"] for doubt in status["in_doubt"]] == ["a rotamer [b]failed"]
