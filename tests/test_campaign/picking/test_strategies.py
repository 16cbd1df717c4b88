"""Objectives, models, samplers and other evidence, each through a campaign."""

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, VASKA, Instant, campaign, cli, made_up, query, space, table, write_folder

from acquisition.functions import RULES
from campaign import Campaign, Space
from campaign.features import REPRESENTATIONS
from campaign.features.autocorrelations import Shells
from campaign.space.ligand_table import read_ligands
from oracles import Ligand, Manual, Outcome, SetupError

FULL = space(VASKA)
EVERY = pd.DataFrame({**each, "y": made_up(each)} for each in map(FULL.at, FULL.rows))
OF_GRAPHS = [name for name, (home, _) in REPRESENTATIONS.items() if not home.startswith("structural")]


def two(candidate):
    return {"y": made_up(candidate), "z": len(candidate.complex.species.numbers)}


def told(folder, rows, **more):
    each = campaign(folder, space=more.pop("space", FULL), oracle=Manual(), **more)
    each.tell(rows)
    return each


def error(each, truth=EVERY):
    both = each.predict().merge(truth)
    return abs(both.y_mean - both.y).mean() / both.y.std()


@pytest.mark.parametrize("function", sorted(set(RULES) - {"window"}))
@pytest.mark.parametrize("more", [{}, {"maximize": "z"}])
def test_every_acquisition_function_picks_alike_for_a_property_and_its_negative(tmp_path, function, more):
    def negated(candidate):
        return {name: -value for name, value in two(candidate).items()}

    loop = {"initial": 6, "batch": 3, "acquisition": function}
    one = campaign(tmp_path / "one", oracle=Instant(two), objective={"minimize": "y"} | more, loop=loop)
    one.run()
    assert [each.method for each in one.store.everything()[6:]] == [function] * 6
    if not more:
        other = campaign(tmp_path / "other", oracle=Instant(negated), objective={"maximize": "y"}, loop=loop)
        other.run()
        assert one.results().y.tolist() == (-other.results().y).tolist()


@pytest.mark.parametrize(
    "model",
    [
        {"surrogate": "gp", "features": ["fa5", "morgan", "rdkit"]},
        {"surrogate": "gp", "features": ["mad", "maccs"]},
        {"surrogate": "boosting"},
        {"surrogate": "linear"},
        {"surrogate": "network"},
    ],
    ids=str,
)
def test_every_model_learns_and_picks(tmp_path, model, monkeypatch):
    monkeypatch.setattr("campaign.surrogates.network.TRIALS", 2)
    some = EVERY[
        EVERY.A1.isin(["PMe3", "NMe3", "pyridine", "AsMe3"]) & EVERY.A2.isin(["PMe3", "NMe3", "pyridine", "AsMe3"])
    ]
    few = space(VASKA, exclude=sorted({*EVERY.A1} - {*some.A1}))
    each = told(tmp_path, some.sample(90, random_state=0), space=few, model=model, budget={"evaluations": 99})
    assert error(each) < 0.3
    assert len(each.ask(3)) == 3
    assert query(tmp_path, "SELECT method FROM rounds")[-1] == ("confidence-bound",)


@pytest.mark.parametrize("features", OF_GRAPHS)
def test_seeding_works_in_every_feature_space_and_turning_changes_no_feature(tmp_path, features):
    each = campaign(tmp_path, loop={"initial": 12, "sample_in": features, "metric": "manhattan"})
    assert len(each.ask(12).drop_duplicates()) == 12
    vectors, rows = each.strategy.features.vectors, each.space.rows
    assert np.allclose(vectors(rows, [features])[0].toarray(), vectors(rows[:, [2, 1, 0, 3]], [features])[0].toarray())


def test_renaming_and_reordering_ligands_changes_no_prediction(tmp_path):
    sets = {key: [Ligand(f"x{it.name}", it.smiles) for it in each[::-1]] for key, each in read_ligands(VASKA).items()}
    rows = EVERY.sample(40, random_state=0)
    renamed = ("x" + rows.drop(columns="y")).assign(y=rows.y)[::-1]
    one, other = told(tmp_path / "one", rows).predict(), told(tmp_path / "other", renamed, space=space(sets)).predict()
    assert np.allclose(*(each.sort_values("y_mean")[["y_mean", "y_sd"]] for each in (one, other)), rtol=1e-9)


def test_constraints_steer_the_picks_and_the_ranking(tmp_path):
    objective = {"minimize": "y", "at_least": {"z": 50}}
    each = campaign(tmp_path, space=FULL, oracle=Instant(two), objective=objective, budget={"evaluations": 30})
    assert each.run().properties["z"] >= 50
    assert (each.results().z[-12:] >= 50).mean() > 0.5
    assert each.results().y.min() < each.status()["best"]["y"]


def test_it_learns_to_avoid_what_fails_but_not_what_is_barrierless(tmp_path):
    def wasted(name, status, weigh):
        def outcome(c):
            return Outcome(status) if c["B"] in ("F", "OH", "CN", "CCH") else {"barrier": made_up(c)}

        loop, objective = {"batch": 5, "weigh": weigh}, {"minimize": "barrier"}
        each = campaign(
            tmp_path / name,
            space=FULL,
            oracle=Instant(outcome),
            loop=loop,
            objective=objective,
            budget={"evaluations": 50},
        )
        each.run()
        return (each.results().status[10:] == status).sum()

    assert 2 * wasted("aware", "failed", ["failure"]) < min(
        wasted("blind", "failed", []), wasted("good", "barrierless", ["failure"])
    )


def test_cost_weighs_only_when_the_budget_is_in_hours(tmp_path):
    def spent(name, budget):
        def outcome(c):
            return Outcome("ok", {"y": np.sin(made_up(c))}, core_seconds=two(c)["z"] ** 2.5)

        each = campaign(tmp_path / name, space=FULL, oracle=Instant(outcome), budget={"evaluations": 30} | budget)
        each.run()
        return each.status()["core_hours"]

    assert 1.5 * spent("hours", {"core_hours": 1e4}) < spent("count", {})
    assert 8 < spent("tight", {"core_hours": 12}) <= 12


def test_other_evidence_informs_without_counting(tmp_path):
    rough = EVERY.assign(y=np.sin(EVERY.y))
    told(tmp_path / "earlier", rough.sample(400, random_state=1))
    rough.assign(baseline=3 - 2 * rough.pop("y")).sample(400, random_state=1).to_csv(
        tmp_path / "rough.csv", index=False
    )
    truth = EVERY.assign(y=np.sin(EVERY.y))
    alone = error(told(tmp_path / "alone", truth.sample(12, random_state=0)), truth)
    for source in ("earlier", "rough.csv"):
        each = told(
            tmp_path / f"with {source}", truth.sample(12, random_state=0), model={"evidence": tmp_path / source}
        )
        assert (error(each, truth) < 0.8 * alone, len(each.results())) == (True, 12)


def test_the_user_s_descriptors_inform_the_model(tmp_path):
    names = [f"L{n}" for n in range(1, 31)]
    cones = dict(zip(names, np.random.default_rng(0).normal(size=30), strict=True))
    lines = [f"{name},L,[NH2:1]{'C' * n},{cones[name]}" for n, name in enumerate(names, 1)]
    (tmp_path / "l.csv").write_text("\n".join(["name,set,smiles,Cone angle", *lines, "Cl,X,[Cl-:1],"]))
    line = Space("Au", 1, "linear", tmp_path / "l.csv", ["L", "X"])
    truth = pd.DataFrame({"L": names, "X": "Cl", "y": cones.values()})
    each = told(tmp_path / "with", truth[::2], space=line, model={"descriptors": "cone_angle"})
    assert error(each, truth) < 0.3 * error(told(tmp_path / "without", truth[::2], space=line), truth)


def test_it_stops_once_nothing_better_is_likely(tmp_path):
    each = campaign(tmp_path, space=FULL, budget={"evaluations": 300}, loop={"batch": 5, "stop_chance": 0.05})
    assert each.run().properties["y"] == EVERY.y.min()
    assert (len(each.results()) < 100, each.status()["chance_of_better"] < 0.05) == (True, True)


def test_a_huge_space_is_searched(tmp_path):
    ligands = {
        f"{head}{n}": head + "C" * n for n in range(1, 16) for head in ("[NH2:1]", "[PH2:1]", "[SH:1]", "[OH:1]")
    }
    huge = Space("Pd", 2, "square-planar", {"L": ligands}, ["L"] * 4)

    def off(candidate):
        return sum((len(each.numbers) - 20) ** 2 for each in candidate.complex.ligands) / 100

    each = campaign(
        tmp_path, space=huge, oracle=Instant(off), budget={"evaluations": 40}, loop={"initial": 20, "batch": 10}
    )
    assert (len(huge) > 10**6, each.run().properties["y"] < 0.5, len(each.predict(top=7))) == (True, True, 7)
    with pytest.raises(SetupError, match="--top"):
        each.predict()


def test_full_autocorrelations_equal_the_published_ones(reference):
    ours, theirs = pd.read_csv(reference / "barriers.csv"), pd.read_csv(reference / "published.csv")
    rows = np.array([[*FULL.row_of(FULL.find(each).complex), -1] for each in ours[[*FULL.columns]].to_numpy()])
    found = Shells("Ir", 5, [*FULL.ligands, Ligand("H", "[H-:1]")], 5).full(rows).reshape(len(rows), -1)
    equal = np.isclose(found, theirs.set_index("filename").loc[ours.file].iloc[:, :30])
    same_graph = equal[:, 12:18].all(1)  # the counts of atom pairs; the authors' distance-based bonds can go wrong
    assert same_graph.mean() > 0.95 and equal[same_graph].all()


def test_compare_replays_a_table(tmp_path):
    EVERY[::6].rename(columns={"y": "barrier"}).to_csv(tmp_path / "t.csv", index=False)
    write_folder(tmp_path, 'kind = "table"\npath = "t.csv"', "evaluations = 30", "[loop]\nbatch = 10", VASKA)
    done = cli("compare", tmp_path, "--model", "linear", "--sampler", "cluster", "--rule", "greedy", "--seeds", 2)
    found = {row["strategy"]: float(row["top_found"]) for row in table(done.stdout)}
    assert list(found) == ["as set", "chance", "model linear", "sampler cluster", "rule greedy"]
    assert found["as set"] > 0.5 > found["chance"]
    assert "model linear" in (tmp_path / "compare.html").read_text()
    assert query(tmp_path, "SELECT * FROM picks") == []


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ('[model]\nsurrogate = "forest"', "surrogate 'forest' is unknown; choose one of gp"),
        ('[model]\nfeatures = ["morgan99"]', "depth of 'morgan99'"),
        ('[model]\nevidence = "absent.csv"', "cannot read .*absent.csv"),
        ('[model]\ndescriptors = ["cone"]', "has no column cone"),
        ('[loop]\nsampler = "grid"', "sampler 'grid' is unknown"),
        ('[dispatch]\nkind = "slurm"', "set workers"),
    ],
)
def test_a_wrong_choice_is_named(tmp_path, more, cause):
    with pytest.raises(SetupError, match=cause):
        Campaign.open(write_folder(tmp_path, more=more, ligands=SMALL))
