"""The split-kernel Gaussian process, in GPyTorch: Gardner et al., NeurIPS 31 (2018), arXiv:1809.11165."""

import warnings
from collections.abc import Sequence

import gpytorch
import torch
from botorch.optim.closures import ForwardBackwardClosure
from botorch.optim.core import scipy_minimize
from gpytorch.constraints import Positive
from gpytorch.distributions import MultivariateNormal
from gpytorch.kernels import Kernel
from gpytorch.likelihoods import GaussianLikelihood
from gpytorch.priors import NormalPrior
from linear_operator import to_linear_operator
from numpy.typing import NDArray
from torch import Tensor

from campaign.surrogates.split_kernel import LEAST_NOISE, LOG_GAMMA, POWERS, TUNED_ON, Fit, SplitModel

# The centres of normal priors on the logarithms, for standardised results: a smooth function with little noise.
LOG_VARIANCE = 1.0
LOG_NOISE = -5.0
PRIOR_SD = 2.5  # a wider prior lets the results speak sooner, and lets a few of them be overfitted
LOG_BOUNDS = (-30.0, 15.0)  # which keep the line search from overflow
FIT_OPTIONS = {"maxiter": 30, "ftol": 1e-5}  # of L-BFGS-B; they trade convergence for a quick round


class SplitKernel(Kernel):
    """variance exp(-sum of gamma_p D_p), on inputs whose parts lie side by side, with `widths` columns each.

    `norm` is "rbf" or "laplacian". The parameters are logarithms with normal priors, and start at their centres.
    """

    def __init__(self, widths: Sequence[int], norm: str) -> None:
        super().__init__()
        self.widths = torch.tensor(widths)
        self.power = POWERS[norm]
        self.log_variance = torch.nn.Parameter(torch.tensor(LOG_VARIANCE, dtype=torch.float64))
        self.log_gammas = torch.nn.Parameter(torch.full([len(widths)], LOG_GAMMA, dtype=torch.float64))
        self.register_prior("variance_prior", NormalPrior(LOG_VARIANCE, PRIOR_SD), "log_variance")
        self.register_prior("gammas_prior", NormalPrior(LOG_GAMMA, PRIOR_SD), "log_gammas")

    def forward(self, x1: Tensor, x2: Tensor, diag: bool = False, **params: object) -> Tensor:
        gammas = self.log_gammas.exp().repeat_interleave(self.widths)  # one for each column
        if diag:
            exponent = (x1 - x2).abs() ** self.power @ gammas
        elif self.power == 1:
            exponent = torch.cdist(x1 * gammas, x2 * gammas, p=1)
        else:  # multiplied out, since `covar_dist` copies every candidate's columns several times for each pick
            squares = (x1**2 @ gammas)[..., :, None] + (x2**2 @ gammas)[..., None, :]
            exponent = (squares - x1 @ (2 * gammas * x2).mT).clamp(min=0)
        return torch.exp(self.log_variance - exponent)

    def of_distances(self, distances: Tensor) -> Tensor:
        """The same from (parts, n, n) D_p, which do not change in a fit: thousands of columns then cost as one does."""
        return torch.exp(self.log_variance + torch.tensordot(-self.log_gammas.exp(), distances, 1))


class SplitGp(SplitModel):
    """Its prior is a `SplitKernel`, with the hyperparameters that are most probable under the marginal likelihood."""

    def _tune(self, distances: NDArray, sample: NDArray) -> Fit:
        self._kernel = SplitKernel(self._widths, self._norm)
        targets, variances = self._data.standardised[sample], self._data.standardised_variances[sample]
        return most_probable(self._kernel, distances, targets, variances)

    @torch.no_grad()
    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        return self._kernel.forward(torch.as_tensor(these), torch.as_tensor(those)).numpy()


class _OnDistances(gpytorch.models.ExactGP):
    """The process on the results that it is fitted to. Its one input is their (parts, results, results) distances."""

    def __init__(self, kernel: SplitKernel, distances: Tensor, targets: Tensor, variances: Tensor) -> None:
        likelihood = GaussianLikelihood(noise_constraint=Positive(torch.exp, torch.log)).double()
        likelihood.noise = torch.tensor(LOG_NOISE, dtype=torch.float64).exp()
        likelihood.noise_covar.register_prior("log_noise_prior", NormalPrior(LOG_NOISE, PRIOR_SD), "raw_noise")
        super().__init__(distances, targets, likelihood)
        self.kernel = kernel
        self.variances = variances

    def forward(self, distances: Tensor) -> MultivariateNormal:
        known_noise = self.variances + LEAST_NOISE * self.kernel.log_variance.exp()
        covariance = to_linear_operator(self.kernel.of_distances(distances)).add_diagonal(known_noise)
        return MultivariateNormal(torch.zeros_like(known_noise), covariance)


def most_probable(kernel: SplitKernel, distances: NDArray, targets: NDArray, variances: NDArray) -> Fit:
    """Fits `kernel` in place, to (results,) standardised values and their variances, at these `relative_distances`."""
    model = _OnDistances(kernel, torch.as_tensor(distances), torch.as_tensor(targets), torch.as_tensor(variances))
    marginal = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model).train()

    def loss() -> Tensor:
        return -marginal(model(*model.train_inputs), model.train_targets)

    parameters = dict(marginal.named_parameters())
    # Without stochastic solvers, so that a run can be repeated.
    with gpytorch.settings.max_cholesky_size(TUNED_ON), warnings.catch_warnings(action="ignore"):
        closure = ForwardBackwardClosure(loss, parameters)
        scipy_minimize(closure, parameters, dict.fromkeys(parameters, LOG_BOUNDS), options=FIT_OPTIONS)
    return Fit(
        kernel.log_variance.exp().item(), model.likelihood.noise.item(), kernel.log_gammas.detach().exp().numpy()
    )
