"""The default surrogate: an exact Gaussian process with the site kernel."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import gpytorch
import numpy as np
import torch
from botorch.models import SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.constraints import GreaterThan
from gpytorch.likelihoods import FixedNoiseGaussianLikelihood
from gpytorch.priors import LogNormalPrior
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from campaign.features.ligands import SiteFeatures
from campaign.surrogates.site_kernel import SiteKernel

TUNED_ON = 600  # results, past which hyperparameters are fitted on a sample
TRAINED_ON = 5000  # results, past which the two tails and a sample of the rest are kept
NOISE = 0.02  # the prior's centre, as a share of the results' variance
CHUNK = 250_000  # kernel entries at a time, which stay in the cache

_POOLS = ThreadpoolController()


@contextmanager
def _reproducible() -> Iterator[None]:
    """One thread, since sums depend on the count and workers have the other cores; no stochastic solvers."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with (
            _POOLS.limit(limits=1),
            gpytorch.settings.max_cholesky_size(10**9),
            warnings.catch_warnings(action="ignore"),
        ):
            yield
    finally:
        torch.set_num_threads(threads)


class SiteGp:
    """The same results give the same model, in whatever order they come."""

    @_reproducible()
    def __init__(self, features: SiteFeatures, rows: NDArray, values: NDArray, variances: NDArray) -> None:
        order = np.lexsort(rows.T)
        order = order[np.random.default_rng(0).permutation(len(order))]
        self._centre, self._scale = (
            values[order].mean(),
            values[order].std() if np.ptp(values) > 1e-12 else 1.0,
        )
        inputs = torch.as_tensor(rows, dtype=torch.float64)
        targets = torch.as_tensor((values - self._centre) / self._scale)
        extra = torch.as_tensor(variances / self._scale**2 + 1e-6)
        self._kernel, few = SiteKernel(features), order[:TUNED_ON]
        noise = self._tune(inputs[few], targets[few], extra[few])
        self.noise = noise * self._scale**2

        tails = np.isin(order, np.argsort(-abs(targets.numpy()))[: TRAINED_ON // 2])
        kept = order[np.argsort(~tails, kind="stable")[:TRAINED_ON]] if len(order) > TRAINED_ON else order
        self._inputs = inputs[kept]
        gram = torch.cat([*self._against_inputs(rows[kept])])
        self._factor = torch.linalg.cholesky(gram + torch.diag(extra[kept] + noise))
        self._weights = torch.cholesky_solve(targets[kept, None], self._factor)[:, 0]

    @_reproducible()
    @torch.no_grad()
    def predict(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        means, explained = [], []
        for cross in self._against_inputs(rows):
            means.append(cross @ self._weights)
            explained.append(torch.linalg.solve_triangular(self._factor, cross.T, upper=False).square().sum(0))
        inputs = torch.as_tensor(rows)
        variance = (self._kernel.forward(inputs, inputs, diag=True) - torch.cat(explained)).clamp(min=0)
        return torch.cat(means).numpy() * self._scale + self._centre, variance.numpy() * self._scale**2

    @_reproducible()
    @torch.no_grad()
    def covariance(self, rows: NDArray, others: NDArray) -> NDArray:
        solved = torch.cholesky_solve(torch.cat([*self._against_inputs(others)]).T, self._factor)
        explained = torch.cat([cross @ solved for cross in self._against_inputs(rows)])
        prior = self._kernel.forward(torch.as_tensor(rows), torch.as_tensor(others))
        return (prior - explained).numpy() * self._scale**2

    def _against_inputs(self, rows: NDArray) -> Iterator[torch.Tensor]:
        for part in torch.as_tensor(rows).split(max(CHUNK // len(self._inputs), 200)):
            with torch.no_grad():
                cross = self._kernel.forward(part, self._inputs)
            yield cross

    def _tune(self, inputs: torch.Tensor, targets: torch.Tensor, extra: torch.Tensor) -> float:
        """Fits the kernel in place, always from its prior's centre. Returns the noise."""
        likelihood = FixedNoiseGaussianLikelihood(
            extra,
            learn_additional_noise=True,
            noise_prior=LogNormalPrior(math.log(NOISE) + 1, 1.0),
            noise_constraint=GreaterThan(1e-4),
        ).double()
        likelihood.second_noise = NOISE
        model = SingleTaskGP(
            inputs,
            targets[:, None],
            likelihood=likelihood,
            covar_module=self._kernel,
            mean_module=gpytorch.means.ZeroMean(),
            outcome_transform=None,
        )
        marginal = gpytorch.mlls.ExactMarginalLogLikelihood(likelihood, model).train()
        fit_gpytorch_mll_scipy(marginal, options={"maxiter": 60, "ftol": 1e-5})
        return float(likelihood.second_noise.detach())
