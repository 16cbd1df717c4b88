"""A fault of the set-up pauses the campaign for free. One of a single complex does not."""

import errno
import subprocess

import pytest
from helpers import COMMAND, Instant, campaign, made_up, query, with_function

from campaign import Campaign
from oracles import Outcome, PausedError, SetupError
from oracles.errors import CalculationError
from oracles.quantities import Quantity

PICKS = "SELECT id, key FROM picks ORDER BY id"
ONE = "PH3", "F", "PH3", "CO"


def raising(error, where=lambda candidate: True):
    def function(candidate):
        if where(candidate):
            raise error
        return made_up(candidate)

    return Instant(function)


FAULTS = [
    NameError("name 'barier' is not defined"),
    KeyError("b"),
    ValueError("could not convert string to float: '1,0'"),
    SyntaxError("'(' was never closed"),
    OSError(errno.ENOSPC, "No space left on device"),
    subprocess.CalledProcessError(1, "orca"),
    SetupError("there is no usable GPU"),
]


@pytest.mark.parametrize("error", FAULTS, ids=repr)
@pytest.mark.parametrize(("before", "budget"), [(0, 2), (0, 20), (3, 5), (3, 20)])
def test_a_broken_oracle_pauses_and_the_same_picks_run_once_it_is_mended(tmp_path, error, before, budget):
    def run(oracle, evaluations):
        loop = {"initial": 6, "batch": 3, "acquisition": "random"}
        campaign(tmp_path, oracle=oracle, budget={"evaluations": evaluations}, loop=loop).run()

    if before:
        run(Instant(), before)
    with pytest.raises(PausedError, match=f"(?s)Traceback.*{type(error).__name__}"):
        run(raising(error), budget)
    assert query(tmp_path, "SELECT count(*) FROM results") == [(before,)]
    assert query(tmp_path, "SELECT count(*) FROM attempts")[0][0] <= before + 9
    picks = query(tmp_path, PICKS)
    run(Instant(), budget)
    assert query(tmp_path, PICKS)[: len(picks)] == picks
    assert query(tmp_path, "SELECT status, try FROM evaluations") == [("ok", 1)] * budget


@pytest.mark.parametrize("error", [FAULTS[1], FAULTS[2], FAULTS[-1]], ids=repr)
def test_an_exception_for_some_complexes_fails_those_and_never_stops_the_run(tmp_path, error):
    oracle = raising(error, lambda candidate: candidate["B"] not in ("F", "Br"))
    some = campaign(tmp_path, oracle=oracle, budget={"evaluations": 30}, loop={"initial": 6, "acquisition": "random"})
    some.run()
    for pick in some.store.everything():
        assert pick.status == ("ok" if pick.ligands["B"] in ("F", "Br") else "failed")
        assert pick.status == "ok" or type(error).__name__ in pick.reason
    attempts = query(tmp_path, "SELECT * FROM attempts")
    some.run()
    assert (len(some.results()), query(tmp_path, "SELECT * FROM attempts")) == (30, attempts)


@pytest.mark.parametrize("oracle", [raising(CalculationError("no SCF")), Instant(lambda c: Outcome("failed"))])
def test_chemistry_that_always_fails_is_still_chemistry(tmp_path, oracle):
    campaign(tmp_path, oracle=oracle).run()
    assert query(tmp_path, "SELECT status FROM results") == [("failed",)] * 12


def test_each_run_after_a_pause_tries_more_complexes_until_one_works(tmp_path):
    seeds = {pick.key for pick in campaign(tmp_path)._picker.pick(6, "loop")}
    unlucky = raising(KeyError("b"), lambda candidate: candidate.complex.key in seeds)
    with pytest.raises(PausedError):
        campaign(tmp_path, oracle=unlucky).run()
    campaign(tmp_path, oracle=unlucky, budget={"evaluations": 7}).run()
    assert query(tmp_path, "SELECT status FROM results ORDER BY pick") == [("failed",)] * 6 + [("ok",)]


def test_evaluate_tells_a_typo_from_a_complex_by_a_control(tmp_path):
    with pytest.raises(PausedError, match="no complex shows that it works"):
        campaign(tmp_path, oracle=raising(KeyError("b"))).evaluate(*ONE)
    assert campaign(tmp_path).evaluate(*ONE).status == "ok"
    with pytest.raises(PausedError, match="even for a complex that it has done before"):
        campaign(tmp_path, oracle=raising(KeyError("b"))).evaluate("PH3", "Cl", "PH3", "CO")
    only_chloride = campaign(tmp_path, oracle=raising(KeyError("Cl"), lambda candidate: candidate["B"] == "Cl"))
    assert only_chloride.evaluate("PH3", "Cl", "PH3", "CO").reason == "KeyError: 'Cl'"
    assert only_chloride.results().status.tolist() == ["ok", "failed"]


def test_a_file_that_breaks_during_a_run_stops_the_command_with_its_traceback(tmp_path):
    body = 'Path(__file__).write_text("def barrier(c):\\n    return barier")\n    return 1.0'
    settings = {"budget": "evaluations = 7", "more": "[dispatch]\nworkers = 1"}
    done = subprocess.run([*COMMAND, "run", with_function(tmp_path, body, **settings)], capture_output=True, text=True)
    assert (done.returncode, 'mine.py", line 2, in barrier' in done.stderr) == (1, True), done.stderr
    assert query(tmp_path, "SELECT status FROM results") == [("ok",)]
    Campaign.open(with_function(tmp_path, "return 1.0", **settings)).run()
    assert query(tmp_path, "SELECT status FROM results") == [("ok",)] * 7


def test_quick_exceptions_wait_for_the_slow_job_that_may_succeed(tmp_path):
    body = """if c["B"] != "F":
        raise KeyError(c["B"])
    while len(list(Path(__file__).parent.glob("jobs/*/attempts/*.result"))) < 5: time.sleep(0.05)
    return 1.0"""
    folder = with_function(tmp_path, body, budget="evaluations = 6", more="[dispatch]\nworkers = 2")
    opened = Campaign.open(folder)
    with opened.store.transaction():
        round_ = opened.store.add_round("requested")
        for names in [ONE, *((a, b, "PH3", "CO") for a in ("PH3", "NH3") for b in ("Cl", "Br", "CN"))][:6]:
            opened.store.add_pick(round_, candidate := opened.space.find(names), candidate.complex.key, "loop")
    opened.run()
    assert opened.results().status.tolist() == ["ok"] + ["failed"] * 5


@pytest.mark.parametrize("values", [{"y": 1e160}, {"y": 1.0, "barrier": -1234.56}])
def test_an_absurd_value_is_a_failure(tmp_path, values):
    absurd = campaign(tmp_path, oracle=Instant(lambda c: values)).evaluate(*ONE)
    assert (absurd.status, absurd.properties, list(values)[-1] in absurd.reason) == ("failed", {}, True)


@pytest.mark.parametrize(("name", "value", "status"), [("y", 1.5, "failed"), ("y", 0.5, "ok"), ("barrier", 5e3, "ok")])
def test_the_range_of_a_value_is_the_one_that_its_oracle_declares(tmp_path, name, value, status):
    oracle = Instant(lambda c: {"y": 0.5, name: value})
    oracle.quantities = {"y": Quantity("", 0, 1), "barrier": Quantity("K", 0, 1e5)}
    assert campaign(tmp_path, oracle=oracle).evaluate(*ONE).status == status
