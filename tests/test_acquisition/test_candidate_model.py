import numpy as np
import pytest
import torch

from acquisition.botorch import CandidateModel
from acquisition.criteria import Criterion
from acquisition.posterior import Posterior, Prediction

MEAN = np.array([1.0, 2.0, 3.0, 4.0])
COVARIANCE = np.exp(-((MEAN[:, None] - MEAN) ** 2) / 4)
PREDICTION = Prediction(MEAN, np.ones(4), np.full(4, 0.25), lambda these, those: COVARIANCE[these][:, those])


@pytest.mark.parametrize(
    ("criterion", "outputs", "slopes"),
    [
        (Criterion("y", "maximize"), MEAN, [1, 1, 1, 1]),
        (Criterion("y", "minimize"), -MEAN, [-1, -1, -1, -1]),
        (Criterion("y", "window", 2, 3), -abs(MEAN - 2.5), [1, 1, -1, -1]),
    ],
)
def test_the_model_is_the_prediction_with_higher_as_better(criterion, outputs, slopes):
    model = CandidateModel([Posterior(criterion, PREDICTION, MEAN[:2])])
    batches = np.array([[0, 3, 1], [2, 1, 0]])
    inputs = torch.as_tensor(batches[..., None], dtype=torch.float64)
    latent, noisy = model.posterior(inputs), model.posterior(inputs, observation_noise=True)
    covariance = COVARIANCE * np.outer(slopes, slopes) / 0.25
    blocks = np.array([covariance[np.ix_(batch, batch)] for batch in batches])
    assert latent.mean[..., 0].numpy() == pytest.approx(outputs[batches] / 0.5)
    assert latent.distribution.covariance_matrix.numpy() == pytest.approx(blocks, abs=1e-5)
    assert (noisy.variance - latent.variance).numpy() == pytest.approx(np.ones((2, 3, 1)))
    assert model.Y_baseline[:, 0].numpy() == pytest.approx(outputs[:2] / 0.5)
