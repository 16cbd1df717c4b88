"""A Gaussian process on feature vectors, as Friederich et al. have it: boosting selects, and RBF kernels fit."""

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
from campaign.surrogates import Data
from campaign.surrogates.ensembles import boosted, trust
from campaign.surrogates.gaussian import GaussianProcess
from campaign.surrogates.vectors import Inputs

SELECTED = 300
TUNED_ON = 1000  # results, past which a sample is used


class VectorGp(GaussianProcess):
    """An RBF kernel for each representation, and one on them all."""

    EXACT_UP_TO = 5000

    def __init__(self, features: Features, data: Data) -> None:
        self._vectors, few = Inputs(features, data), slice(self.EXACT_UP_TO)
        table, targets = self._vectors(data.rows[few]), data.standardised[few]
        if table.shape[1] > SELECTED:
            importances = boosted(table, targets, trust(data)[few]).feature_importances_
            self._vectors.keep(kept := np.sort(np.argsort(-importances, kind="stable")[:SELECTED]))
            table = table[:, kept]
        blocks = self._vectors.blocks
        groups = {tuple(np.flatnonzero(blocks == each).tolist()) for each in blocks} | {tuple(range(len(blocks)))}
        self._kernel = AdditiveKernel(*(_rbf(table, each) for each in sorted(groups))).double()
        tuned_on = table, targets[:, None], data.variances / data.scale**2 + 1e-6
        self._scatter = self._tune(*(torch.as_tensor(each[:TUNED_ON]) for each in tuned_on))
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
        return np.full(len(inputs), self._scatter)

    def _tune(self, table: torch.Tensor, targets: torch.Tensor, extra: torch.Tensor) -> float:
        """Fits the kernel in place, and returns the noise."""
        likelihood = gpytorch.likelihoods.FixedNoiseGaussianLikelihood(
            extra, learn_additional_noise=True, noise_prior=LogNormalPrior(-2.0, 1.0)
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
    typical = float(np.sqrt(2 * table[:, columns].var(0).sum())) + 1e-6  # the distance between two results
    kernel = RBFKernel(active_dims=columns, lengthscale_prior=LogNormalPrior(np.log(typical) + 1, 1.0))
    kernel.lengthscale = typical
    return ScaleKernel(kernel, outputscale_prior=LogNormalPrior(1.0, 1.5))
