"""BoTorch's own acquisition functions, in campaigns."""

import numpy as np
import pytest
import torch
from botorch.acquisition import UpperConfidenceBound, qLogNoisyExpectedImprovement
from botorch.acquisition.multi_objective import qNoisyExpectedHypervolumeImprovement
from botorch.sampling import SobolQMCNormalSampler
from helpers import VASKA, Instant, campaign, made_up, query, space

from acquisition.botorch import from_botorch
from oracles import Manual, Outcome

FULL = space(VASKA)
FEW = space(VASKA, exclude=["PMe3", "NMe3", "AsMe3", "pyridine", "F", "OH", "CN", "CCH"])
VALUES = np.array([made_up(FULL.at(row)) for row in FULL.rows])


def sampler():
    return SobolQMCNormalSampler(torch.Size([32]))


def noisy_improvement(model):
    return qLogNoisyExpectedImprovement(model, model.X_baseline, sampler(), X_pending=model.X_pending)


def run(folder, build, objective, oracle=made_up, ligand_space=FULL):
    loop = {"initial": 20, "batch": 3, "acquisition": from_botorch(build)}
    parts = {"objective": objective, "loop": loop, "budget": {"evaluations": 26}}
    finished = campaign(folder, space=ligand_space, oracle=Instant(oracle), **parts)
    finished.run()
    assert query(folder, "SELECT method FROM rounds")[1:] == [("own rule",)] * 2
    return finished.results()[20:]


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_noisy_expected_improvement_picks_better_than_chance(tmp_path, direction, sign):
    picked = sign * run(tmp_path, noisy_improvement, {direction: "y"}).y
    assert picked.median() < np.quantile(sign * VALUES, 0.1)  # by chance, at most 2% of the time


def test_the_picks_follow_the_campaign_s_seed_and_leave_torch_s_alone(tmp_path):
    picks = []
    for seed in (1, 2):
        state = torch.manual_seed(seed).get_state()
        picks.append(run(tmp_path / str(seed), noisy_improvement, {"minimize": "y"}, ligand_space=FEW).y.tolist())
        assert torch.equal(torch.get_rng_state(), state)
    assert picks[0] == picks[1]


def test_the_baseline_is_what_is_measured_and_a_failure_is_not_pending(tmp_path):
    models = []

    def build(model):
        models.append(model)
        return noisy_improvement(model)

    loop = {"initial": 10, "acquisition": from_botorch(build)}
    by_hand = campaign(tmp_path, oracle=Manual(), loop=loop, budget={"evaluations": 20})
    seeds = by_hand.ask(10)[list(by_hand.space.columns)]
    values = [made_up(by_hand.space.find(names)) for names in seeds.to_numpy()[:8]]
    by_hand.tell(seeds[:9].assign(y=[*values, None], status=["ok"] * 8 + ["failed"]))
    by_hand.ask(3)
    assert [len(model.X_pending) for model in models] == [1, 2, 3]
    model = models[-1]
    assert -model.Y_baseline[:, 0].numpy() * model.scales == pytest.approx(sorted(values))
    fitted = model.posterior(model.X_baseline).mean
    assert (fitted - model.Y_baseline).abs().mean() < 0.2 * model.Y_baseline.std()
    values_of_pending = noisy_improvement(model)(model.X_pending[:, None])
    assert values_of_pending[1] < noisy_improvement(models[0])(model.X_pending[1:2, None]) - 3  # no gain twice


def test_an_analytic_function_gets_a_model_that_knows_of_the_pending_picks(tmp_path):
    models = []

    def build(model):
        models.append(model)
        return UpperConfidenceBound(model, beta=2.0)

    assert run(tmp_path, build, {"minimize": "y"}).y.median() < np.quantile(VALUES, 0.1)
    _, offered, fantasized = models[:3]
    before, after = (model.posterior(offered.X_pending).variance.item() for model in (offered, fantasized))
    assert after < before / 2


@pytest.mark.filterwarnings("ignore::botorch.exceptions.warnings.NumericsWarning")  # its log form compiles C++
def test_several_objectives_are_the_outputs_of_one_model(tmp_path):
    def two(candidate):
        return Outcome("ok", {"y": made_up(candidate), "z": -made_up(candidate) + 0.01 * len(candidate["A1"])})

    def build(model):
        corner = model.Y_baseline.min(0).values
        return qNoisyExpectedHypervolumeImprovement(
            model, corner, model.X_baseline, sampler(), X_pending=model.X_pending, prune_baseline=True
        )

    picked = run(tmp_path, build, {"minimize": "y", "maximize": "z"}, two, FEW)
    assert picked.y.median() < np.quantile([made_up(FEW.at(row)) for row in FEW.rows], 0.15)
