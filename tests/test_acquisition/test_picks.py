import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acquisition.batch import pick_batch
from acquisition.criteria import Criterion, ranking
from acquisition.functions import RULES
from acquisition.posterior import Posterior, Prediction
from acquisition.sampling import SAMPLERS, farthest_points
from acquisition.scalarized import UpperConfidenceBound
from acquisition.stopping import chance_of_better

LINE = np.linspace(0, 10, 41)
PRIOR = np.exp(-((LINE[:, None] - LINE) ** 2) / 2)
OPEN = np.ones(len(LINE), bool)


def posterior(mean, criterion=None):
    criterion = criterion or Criterion("y", "minimize")
    noise = np.full(len(LINE), 1e-3)
    return Posterior(
        criterion, Prediction(mean, PRIOR.diagonal(), noise, lambda these, those: PRIOR[these][:, those]), mean[:2]
    )


def test_farthest_points_go_on_from_what_is_taken():
    picks = farthest_points(lambda at: abs(LINE - LINE[at]), [0], 1.0 * OPEN, 4, np.random.default_rng(0))
    assert LINE[picks[:2]].tolist() == [10, 5]
    assert sorted(LINE[picks[2:]]) == [2.5, 7.5]


def test_a_pending_pick_pushes_the_next_away():
    mean = 0.01 * (LINE - 5) ** 2
    first, second = (
        pick_batch(RULES["confidence-bound"], [posterior(mean)], pending, OPEN, 1, np.random.default_rng(0))[0]
        for pending in ([], [20])
    )
    assert LINE[first] == 5
    assert abs(LINE[second] - 5) > 1


def test_beta_trades_the_best_mean_for_the_least_known():
    def pick(beta):
        acquisition = UpperConfidenceBound(beta=beta)
        return pick_batch(acquisition, [posterior(0.1 * (LINE - 5) ** 2)], [20], OPEN, 1, np.random.default_rng(0))[0]

    assert 0 == abs(LINE[pick(0)] - 5) < abs(LINE[pick(1)] - 5) < abs(LINE[pick(50)] - 5)
    with pytest.raises(ValueError, match="beta"):
        UpperConfidenceBound(beta=-1)


def test_fantasized_measurements_gives_the_exact_posterior_variance():
    fitted, seen = posterior(LINE), [3, 10, 11]
    fitted.fantasize(np.array(seen[:1]))
    fitted.fantasize(np.array(seen[1:]))
    exact = PRIOR - PRIOR[:, seen] @ np.linalg.solve(PRIOR[np.ix_(seen, seen)] + 1e-3 * np.eye(3), PRIOR[seen])
    assert fitted.variance == pytest.approx(exact.diagonal(), abs=1e-9)


@given(st.sampled_from(sorted(RULES)), st.integers(0, 99), st.integers(1, 50))
def test_every_acquisition_function_picks_open_candidates_once(name, seed, count):
    random = np.random.default_rng(seed)
    available = random.random(len(LINE)) < 0.5
    posteriors = [posterior(random.normal(0, 30, len(LINE)), Criterion("y", "window", 0, 1))]
    picks = pick_batch(RULES[name], posteriors, [0], available, count, random)
    assert len(set(picks)) == len(picks) == min(count, available.sum())
    assert available[picks].all()


@given(st.sampled_from(sorted(SAMPLERS)), st.integers(0, 99), st.integers(1, 50))
def test_every_sampler_picks_open_candidates_once(sampler, seed, count):
    random = np.random.default_rng(seed)
    available = random.random(len(LINE)) < 0.5
    taken = np.flatnonzero(~available)[: seed % 3]
    picks = SAMPLERS[sampler](lambda at: abs(LINE - LINE[at]) // 1, taken, 1.0 * available, count, random)
    assert len(set(picks)) == len(picks) == min(count, available.sum())
    assert available[picks].all()


def test_ties_are_broken_without_bias():
    weights = np.array([0.0, 1, 1, 1])
    picks = [
        farthest_points(lambda at: weights, [0], weights, 1, np.random.default_rng(seed))[0] for seed in range(300)
    ]
    assert np.bincount(picks)[1:].min() > 80


def test_the_chance_of_a_better_result_is_that_of_joint_draws():
    fitted, random = posterior(np.r_[0, 0, np.full(len(LINE) - 2, 2.0)]), np.random.default_rng(0)
    draws = random.multivariate_normal(fitted.mean, PRIOR + 1e-3 * np.eye(len(LINE)), 5000)[:, 2:]
    left = 1.0 * (np.arange(len(LINE)) > 1)
    assert chance_of_better(fitted, 1.0 * OPEN, left, random) == pytest.approx((draws.min(1) < 0).mean(), abs=0.05)


def test_the_pareto_front_ranks_first():
    rows = [{"a": 2, "b": 1}, {"a": 1, "b": 2}, {"a": 3, "b": 5}, {"a": 0}]
    assert ranking([Criterion("a", "minimize"), Criterion("b", "maximize")], rows) == [1, 2, 0]
