import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, VASKA, Instant, campaign, made_up, query, space

from campaign import Campaign
from campaign.space.ligand_table import read_ligands
from oracles import Ligand, Manual, Outcome, SetupError, Table
from oracles.quantities import Quantity
from oracles.task import Hint


def keys(search):
    return [pick.key for pick in search.store.everything()]


def test_it_seeds_then_learns_and_finds_the_best(tmp_path):
    search = campaign(tmp_path, space=space(VASKA), budget={"evaluations": 24})
    rounds = list(search.rounds())
    assert [len(round_.evaluations) for round_ in rounds] == [6] + [3] * 6
    assert [round_.method for round_ in rounds[:2]] == ["farthest point", "confidence-bound"]
    values = sorted(made_up(search.space.at(row)) for row in search.space.rows)
    assert rounds[-1].best.properties["y"] <= values[3]
    assert query(tmp_path, "SELECT count(*) FROM predictions") == [(18,)]


@pytest.mark.parametrize("name", ["barrier", "height"])
def test_a_round_s_best_can_be_a_barrierless_complex(tmp_path, name):
    oracle = Instant(lambda c: Outcome("barrierless") if c["B"] == "CN" else {name: made_up(c)})
    oracle.quantities = {"height": Quantity("kJ/mol", activation=True)}
    (seeds,) = campaign(tmp_path, oracle=oracle, objective={"minimize": name}, budget={"evaluations": 6}).rounds()
    assert {pick.status for pick in seeds.evaluations} == {"ok", "barrierless"}
    assert (seeds.best.status, seeds.best.ligands["B"], seeds.best.properties) == ("barrierless", "CN", {})


def test_raising_the_budget_goes_on_as_one_run_would(tmp_path):
    campaign(tmp_path / "two", budget={"evaluations": 9}).run()
    one, two = campaign(tmp_path / "one"), campaign(tmp_path / "two")
    one.run(), two.run()
    assert keys(one) == keys(two)


def test_a_half_used_generator_keeps_nothing_in_this_process_from_going_on(tmp_path):
    whole, broken = campaign(tmp_path / "whole"), campaign(tmp_path / "broken", budget={"evaluations": 9})
    whole.run()
    rounds = broken.rounds()
    next(rounds)
    broken.run()
    campaign(tmp_path / "broken").run()
    assert keys(broken) == keys(whole)
    assert broken.evaluate("PH3", "Br", "PH3", "CO").status == "ok"
    assert broken.status()["driver_running"]
    assert (list(rounds), broken.status()["driver_running"]) == ([], False)


def test_minimising_and_maximising_the_negative_pick_alike(tmp_path):
    low = campaign(tmp_path / "low")
    high = campaign(tmp_path / "high", oracle=Instant(lambda c: -made_up(c)), objective={"maximize": "y"})
    low.run(), high.run()
    assert keys(low) == keys(high)


def test_names_and_order_of_ligands_change_no_pick(tmp_path):
    renamed = {
        key: [Ligand(f"x{ligand.name}", ligand.smiles) for ligand in members[::-1]]
        for key, members in read_ligands(SMALL).items()
    }
    one, other = campaign(tmp_path / "one"), campaign(tmp_path / "other", space=space(renamed))
    one.run(), other.run()
    assert keys(one) == keys(other)


@pytest.mark.parametrize("objective", [{"window": {"y": [14, 15]}}, {"learn": "y"}, {"minimize": "y", "maximize": "z"}])
def test_other_objectives_run_to_the_budget(tmp_path, objective):
    search = campaign(tmp_path, oracle=Instant(lambda c: {"y": made_up(c), "z": len(c["B"])}), objective=objective)
    search.run()
    assert search.results().status.tolist() == ["ok"] * 12
    assert "farthest point" not in {pick.method for pick in search.store.everything()[6:]}


@pytest.mark.parametrize("function", [lambda c: 1.0, lambda c: 1 / (c["B"] != "F"), lambda c: float("nan")])
def test_constant_or_failing_results_do_not_stop_it(tmp_path, function):
    search = campaign(tmp_path, oracle=Instant(function), budget={"evaluations": 100}, loop={"batch": 25})
    search.run()
    assert len(set(keys(search))) == len(search.results()) == 60


def test_a_failed_fit_falls_back_on_farthest_points(tmp_path):
    def broken(*data):
        raise RuntimeError("singular")

    campaign(tmp_path, model={"surrogate": broken}).run()
    assert query(tmp_path, "SELECT method, note FROM rounds")[-1] == ("farthest point", "the model failed: singular")


def test_a_search_is_tried_again_once_its_guess_has_changed(tmp_path):
    class Picky(Instant):
        instant, hints = False, {"y": Hint(default=0, low=0, high=100, matters=1)}

        def __call__(self, task):
            if task.hints["y"] == 0 and task.folder.name.startswith("0001"):
                return Outcome("failed", reason="bad guess", gradient_calls=3)
            return Outcome("ok", {"y": 10.0 + len(task.relatives)})

    search = campaign(tmp_path, oracle=Picky(), budget={"evaluations": 3}, dispatch={"workers": 1})
    search.run()
    assert query(tmp_path, "SELECT try, state FROM attempts WHERE pick = 1") == [(1, "failed"), (2, "ok")]
    assert search.results().y.tolist() == [12, 10, 11]


def test_what_would_mix_results_is_refused_and_additions_are_not(tmp_path):
    campaign(tmp_path).run()
    sets = read_ligands(SMALL)
    with pytest.raises(SetupError, match="multiplicity was 1, and is now 3"):
        campaign(tmp_path, space=space(multiplicity=3))
    with pytest.raises(SetupError, match=r"ligand 'CO' was .* and is now"):
        campaign(tmp_path, space=space(sets | {"C": [Ligand("CO", "[C-:1]#[S+]")]}))
    changed = sets | {"A": [*sets["A"][1:], Ligand("PMe3", "C[P:1](C)C")]}
    search = campaign(tmp_path, space=space(changed), budget={"evaluations": 18})
    search.run()
    assert len(search.results()) == 18
    assert "PH3" not in search.results()[12:][["A1", "A2"]].to_numpy()


def test_a_newer_database_is_refused(tmp_path):
    campaign(tmp_path)
    query(tmp_path, "PRAGMA user_version = 99")
    with pytest.raises(SetupError, match="format 99"):
        campaign(tmp_path)


def test_telling_is_all_or_nothing_and_harmless_when_repeated(tmp_path):
    search = campaign(tmp_path, oracle=Manual())
    asked = search.ask(4)
    assert not set(map(tuple, asked.to_numpy())) & set(map(tuple, search.ask(4).to_numpy()))
    told = asked.assign(y=[1.5, -2, None, "failed"])
    with pytest.raises(SetupError, match="line 3: no ligand is named 'Xe'"):
        search.tell(told.assign(B=["F", "Xe", "F", "F"]))
    assert search.results().empty
    assert (
        search.tell(told),
        search.tell(told.rename(columns={"A1": "A2", "A2": "A1"})),
        search.tell(search.results()),
    ) == (
        3,
        0,
        0,
    )
    with pytest.raises(SetupError, match=r"line 2: it conflicts .* y 1\.5"):
        search.tell(asked.assign(y=7))
    assert search.results().status.tolist() == ["ok", "ok", "failed"]
    assert len(search.ask(10)) == 4


def test_a_table_s_rows_are_the_candidates(tmp_path):
    (tmp_path / "t.csv").write_text("A1,A2,B,C,y\nPH3,NH3,F,CO,1\nNH3,PH3,F,CO,2\nNH3,NH3,F,CO,\nNH3,NH3,Cl,CO,-4\n")
    search = campaign(tmp_path, oracle=Table(tmp_path / "t.csv"))
    search.run()
    assert sorted(search.results().y.fillna(99)) == [-4, 1.5, 99]


def test_predictions_on_published_barriers_are_accurate_and_honest(tmp_path, reference):
    data = pd.read_csv(reference / "barriers.csv").sample(frac=1, random_state=0)
    search = Campaign(
        tmp_path, space=space(VASKA), oracle=Manual(), objective={"learn": "barrier"}, budget={"evaluations": 1}
    )
    search.tell(data[:195])
    predicted = {search.space.find(row[:4]).complex.key: row[4:6] for row in search.predict().to_numpy().tolist()}
    held_out = data[195:]
    found = [predicted[search.space.find(row).complex.key] for row in held_out[["A1", "B", "A2", "C"]].to_numpy()]
    mean, sd = np.transpose(found)
    assert abs(mean - held_out.barrier).mean() < 1.1
    assert 0.82 < (abs(mean - held_out.barrier) < 1.645 * sd).mean() < 0.96


def test_a_stopped_job_trains_the_model_and_evaluate_goes_on_with_it(tmp_path):
    class Impatient(Instant):
        instant = False

        def __call__(self, task):
            value = made_up(task.candidate)
            if task.contention:
                return Outcome("stopped", gradient_calls=2, estimates={"y": (value + 50, 1.0)})
            return Outcome("ok", {"y": value}, gradient_calls=5)

    settings = {"budget": {"evaluations": 6}, "loop": {"stop_early": True}, "dispatch": {"workers": 1}}
    search = campaign(tmp_path, oracle=Impatient(), **settings)
    search.run()
    assert search.results().y.isna().tolist() == [False] * 5 + [True]
    assert search.predict().y_mean.max() > 50
    again = search.evaluate(*search.store.everything()[-1].ligands.values())
    assert (again.status, again.try_, again.gradient_calls, again.estimates) == ("ok", 1, 5, {})
