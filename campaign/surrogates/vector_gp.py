"""A Gaussian process on feature vectors: gradient boosting selects the columns, and RBF kernels fit them.

After Friederich et al., Chem. Sci. 11, 4584 (2020), doi:10.1039/d0sc00445f.
"""

import warnings

import gpytorch
import numpy as np
import torch
from botorch.models import SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.kernels import AdditiveKernel, RBFKernel, ScaleKernel
from gpytorch.priors import LogNormalPrior
from numpy.typing import NDArray

from campaign.features import Features
from campaign.surrogates.base import Data
from campaign.surrogates.ensembles import boosted, sample_weights
from campaign.surrogates.gaussian import GaussianProcess
from campaign.surrogates.vectors import Inputs

SELECTED = 300  # columns. With more, those that say nothing of the property blur the distances
TUNED_ON = 1000  # results that the hyperparameters are fitted to. More pin them down better, at a cubic cost


class VectorGp(GaussianProcess):
    """An RBF kernel for each representation, and one on them all."""

    EXACT_UP_TO = 5000

    def __init__(self, features: Features, data: Data) -> None:
        self._vectors = Inputs(features, data)
        sample = slice(self.EXACT_UP_TO)  # the results come shuffled
        table, targets = self._vectors(data.rows[sample]), data.standardised[sample]
        if table.shape[1] > SELECTED:
            importances = boosted(table, targets, sample_weights(data)[sample]).feature_importances_
            kept = np.sort(np.argsort(-importances, kind="stable")[:SELECTED])
            self._vectors.keep(kept)
            table = table[:, kept]
        blocks = self._vectors.blocks
        column_groups = {tuple(np.flatnonzero(blocks == block).tolist()) for block in blocks}
        column_groups.add(tuple(range(len(blocks))))
        self._kernel = AdditiveKernel(*(_rbf(table, columns) for columns in sorted(column_groups))).double()
        self._noise_variance = self._tune(
            torch.as_tensor(table[:TUNED_ON]),
            torch.as_tensor(targets[:TUNED_ON, None]),
            torch.as_tensor(data.standardised_variances[:TUNED_ON] + 1e-6),  # GPyTorch's least fixed noise
        )
        self._condition(data)

    def _inputs(self, rows: NDArray) -> NDArray:
        return self._vectors(rows)

    @torch.no_grad()
    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        return self._kernel(torch.as_tensor(these), torch.as_tensor(those)).to_dense().numpy()

    @torch.no_grad()
    def _own(self, inputs: NDArray) -> NDArray:
        return self._kernel(torch.as_tensor(inputs), diag=True).numpy()

    def _noise(self, inputs: NDArray) -> NDArray:
        return np.full(len(inputs), self._noise_variance)

    def _tune(self, table: torch.Tensor, targets: torch.Tensor, variances: torch.Tensor) -> float:
        """Fits the kernel in place, and returns the noise's variance."""
        likelihood = gpytorch.likelihoods.FixedNoiseGaussianLikelihood(
            variances, learn_additional_noise=True, noise_prior=LogNormalPrior(-2.0, 1.0)
        ).double()
        likelihood.second_noise = 0.05
        parts = {"covar_module": self._kernel, "mean_module": gpytorch.means.ZeroMean(), "outcome_transform": None}
        # Without stochastic solvers, so that a run can be repeated.
        with gpytorch.settings.max_cholesky_size(TUNED_ON), warnings.catch_warnings(action="ignore"):
            model = SingleTaskGP(table, targets, likelihood=likelihood, **parts)
            marginal = gpytorch.mlls.ExactMarginalLogLikelihood(likelihood, model).train()
            fit_gpytorch_mll_scipy(marginal, options={"maxiter": 40, "ftol": 1e-5})
        return float(likelihood.second_noise.detach())


def _rbf(table: NDArray, columns: tuple[int, ...]) -> ScaleKernel:
    """On these columns. Its priors favour a smooth function, which carries a few results far."""
    typical = float(np.sqrt(2 * table[:, columns].var(0).sum())) + 1e-6  # the distance between two results
    kernel = RBFKernel(active_dims=columns, lengthscale_prior=LogNormalPrior(np.log(typical) + 1, 1.0))
    kernel.lengthscale = typical
    return ScaleKernel(kernel, outputscale_prior=LogNormalPrior(1.0, 1.5))
