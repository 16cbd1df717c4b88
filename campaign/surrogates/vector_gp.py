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

from acquisition.belief import Prediction
from campaign.features import Features
from campaign.surrogates import Data
from campaign.surrogates.ensembles import boosted, trust
from campaign.surrogates.vectors import Inputs

SELECTED = 300
TUNED_ON, TRAINED_ON = 1000, 5000  # results, past which a sample is used


class VectorGp:
    """An RBF kernel for each representation, and one on them all."""

    def __init__(self, features: Features, data: Data) -> None:
        self._inputs, self._data = Inputs(features, data), data
        targets, extra = data.standardised[:TRAINED_ON], data.variances[:TRAINED_ON] / data.scale**2 + 1e-6
        table = self._inputs(data.rows[:TRAINED_ON])
        if table.shape[1] > SELECTED:
            importances = boosted(table, targets, trust(data)[:TRAINED_ON]).feature_importances_
            self._inputs.keep(kept := np.sort(np.argsort(-importances, kind="stable")[:SELECTED]))
            table = table[:, kept]
        blocks = self._inputs.blocks
        groups = {tuple(np.flatnonzero(blocks == each).tolist()) for each in blocks} | {tuple(range(len(blocks)))}
        self._kernel = AdditiveKernel(*(_rbf(table, each) for each in sorted(groups))).double()
        self._table, own, given = map(torch.as_tensor, (table, targets[:, None], extra))
        self._noise = self._tune(self._table[:TUNED_ON], own[:TUNED_ON], given[:TUNED_ON])
        self._factor = torch.linalg.cholesky(self._between(self._table, self._table) + (given + self._noise).diag())
        self._weights = torch.cholesky_solve(own, self._factor)[:, 0]

    @torch.no_grad()
    def predict(self, rows: NDArray) -> Prediction:
        table, scale = torch.as_tensor(self._inputs(rows)), self._data.scale
        cross = self._between(self._table, table)
        seen = torch.linalg.solve_triangular(self._factor, cross, upper=False)

        def covariance(these: NDArray, those: NDArray) -> NDArray:
            return (self._between(table[these], table[those]) - seen[:, these].T @ seen[:, those]).numpy() * scale**2

        return Prediction(
            (self._weights @ cross).numpy() * scale + self._data.values.mean(),
            (self._kernel(table, diag=True) - seen.square().sum(0)).clamp(min=0).numpy() * scale**2,
            np.full(len(rows), self._noise * scale**2),
            covariance,
        )

    @torch.no_grad()
    def _between(self, these: torch.Tensor, those: torch.Tensor) -> torch.Tensor:
        return self._kernel(these, those).to_dense()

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
