import numpy as np
import pytest
import torch

from campaign.surrogates.split_gp import SplitKernel, most_probable
from campaign.surrogates.split_kernel import distances_between, relative_distances


@pytest.mark.parametrize("norm", ["rbf", "laplacian"])
def test_the_kernel_finds_the_part_that_matters_and_predicts_as_it_was_fitted(norm):
    random = np.random.default_rng(0)
    parts = [random.normal(size=(60, 2)), random.normal(size=(60, 3))]
    kernel = SplitKernel([2, 3], norm)
    fit = most_probable(kernel, relative_distances(parts, norm)[0], np.sin(2 * parts[0][:, 0]), np.zeros(60))
    assert fit.gammas[0] > 20 * fit.gammas[1]

    exponent = sum(gamma * distances_between(part, part, norm) for gamma, part in zip(fit.gammas, parts, strict=True))
    inputs = torch.as_tensor(np.hstack(parts))
    with torch.no_grad():
        assert kernel(inputs).to_dense().numpy() == pytest.approx(fit.variance * np.exp(-exponent))
        assert kernel(inputs, diag=True).numpy() == pytest.approx(np.full(60, fit.variance))
