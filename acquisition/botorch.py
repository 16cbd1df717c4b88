"""Any surrogate's posterior as a BoTorch `Model`, and any BoTorch acquisition function as a campaign's.

Importing this module loads torch. BoTorch: Balandat et al., NeurIPS 33 (2020), arXiv:1910.06403.
"""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np
import torch
from botorch.acquisition import AcquisitionFunction as BotorchAcquisition
from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from botorch.posteriors import GPyTorchPosterior
from botorch.posteriors import Posterior as BotorchPosterior
from gpytorch.distributions import MultitaskMultivariateNormal, MultivariateNormal
from linear_operator import to_linear_operator
from numpy.typing import NDArray
from torch import Tensor

from acquisition.batch import AcquisitionFunction
from acquisition.posterior import LEAST_VARIANCE, Posterior
from acquisition.scalarized import confidence_bound

CHUNK = 250  # candidates that are scored at once. More take fewer calls, but each holds its Monte Carlo samples


class CandidateModel(Model):
    """A BoTorch model with an independent output for each of the `posteriors`.

    Candidates are discrete, so an input has one feature: the index of a complex in the posteriors. There are no
    gradients with respect to it.

    BoTorch maximises, so each output is minus its objective's loss: the property if it is maximised, its negative if it
    is minimised, and minus the distance from a window's centre, linearised about the mean. Outputs are in units of the
    noise's sd, since BoTorch's floors and jitters suit values near 1.

    Attributes:
        X_baseline: (results, 1) the measured complexes that keep the constraints.
        Y_baseline: (results, outputs) their measured values, as outputs.
        X_pending: (picks, 1) what is running or already in this batch; None if nothing is.
        scales: (outputs,) the unit of each output, in its property's units.
    """

    def __init__(
        self, posteriors: Sequence[Posterior], baseline: Sequence[int] = (), pending: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self._posteriors = posteriors
        self.scales = np.array([np.sqrt(posterior.noise.mean()) for posterior in posteriors])
        measured = [-posterior.criterion.loss(posterior.measured) for posterior in posteriors]
        self.X_baseline = _inputs(baseline)
        self.Y_baseline = torch.as_tensor(np.transpose(measured) / self.scales)
        self.X_pending = _inputs(pending) if pending else None

    @property
    def num_outputs(self) -> int:
        return len(self._posteriors)

    @property
    def batch_shape(self) -> torch.Size:
        return torch.Size()

    def posterior(
        self,
        X: Tensor,
        output_indices: list[int] | None = None,
        observation_noise: bool | Tensor = False,
        posterior_transform: PosteriorTransform | None = None,
    ) -> BotorchPosterior:
        """For (..., q, 1) inputs, the joint normal distribution of (..., q, outputs) values."""
        if isinstance(observation_noise, Tensor):
            raise NotImplementedError("the noise is the surrogate's own; pass observation_noise=True")
        indices = X[..., 0].detach().long().numpy()
        outputs = output_indices or range(self.num_outputs)
        normals = [self._normal(output, indices, observation_noise) for output in outputs]
        joint = normals[0] if len(normals) == 1 else MultitaskMultivariateNormal.from_independent_mvns(normals)
        posterior = GPyTorchPosterior(joint)
        return posterior if posterior_transform is None else posterior_transform(posterior=posterior, X=X)

    def _normal(self, output: int, indices: NDArray, with_noise: bool) -> MultivariateNormal:
        posterior, scale = self._posteriors[output], self.scales[output]
        criterion, mean = posterior.criterion, posterior.mean[indices]
        covariance = _covariance_blocks(posterior, indices)
        if with_noise:
            covariance = covariance + posterior.noise[indices][..., None] * np.eye(indices.shape[-1])
        if criterion.kind == "window":  # on opposite sides of the centre, what brings one nearer takes the other away
            side = np.where(mean < (criterion.low + criterion.high) / 2, -1, 1)
            covariance = covariance * side[..., :, None] * side[..., None, :]
        return MultivariateNormal(
            torch.as_tensor(-criterion.loss(mean) / scale), to_linear_operator(torch.as_tensor(covariance / scale**2))
        )


def from_botorch(build: Callable[[CandidateModel], BotorchAcquisition]) -> AcquisitionFunction:
    """A campaign's acquisition function, from a function that builds a BoTorch one on a `CandidateModel`.

    It is built anew for each pick. If it does not take the model's `X_pending`, as analytic ones cannot, it is given a
    model that is fantasized on them instead. Its Monte Carlo samples come from the campaign's seed. While no result
    keeps the constraints there is no baseline, and the confidence bound picks.
    """

    def acquisition(posteriors: Sequence[Posterior], random: np.random.Generator) -> NDArray:
        if not len(posteriors[0].measured):
            return confidence_bound(posteriors, random)
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(random.integers(2**31)))
            function = _built(build, posteriors)
            values = evaluated(function, len(posteriors[0].mean))
        if function._log:  # BoTorch's mark of a function whose values are logarithms
            return values.numpy()
        # Chances and costs multiply a value that is not negative: here, the gain over the worst candidate.
        return (values - values.min()).clamp(min=1e-300).log().numpy()

    return acquisition


def evaluated(function: BotorchAcquisition, count: int, chunk: int = CHUNK) -> Tensor:
    """(count,) values of a BoTorch acquisition function, for each of the first `count` candidates on its own."""
    candidates = torch.arange(count, dtype=torch.float64)[:, None, None]
    return torch.cat([function(part) for part in candidates.split(chunk)])


def _built(
    build: Callable[[CandidateModel], BotorchAcquisition], posteriors: Sequence[Posterior]
) -> BotorchAcquisition:
    extended = []
    for posterior in posteriors:
        if posterior.with_baseline is None:
            raise ValueError("a BoTorch acquisition function needs posteriors that have `with_baseline`")
        extended.append(posterior.with_baseline())
    baseline = range(len(posteriors[0].mean), len(extended[0].mean))
    pending = [index for index in posteriors[0].fantasized if index not in extended[0].fantasized]
    function = build(CandidateModel(extended, baseline, pending))
    if not pending or getattr(function, "X_pending", None) is not None:
        return function
    fantasized = [copy(posterior) for posterior in extended]  # the originals serve the next pick too
    for posterior in fantasized:
        posterior.fantasize(np.array(pending))
    return build(CandidateModel(fantasized, baseline))


def _covariance_blocks(posterior: Posterior, indices: NDArray) -> NDArray:
    """For (..., q) indices, (..., q, q) covariances, with enough on the diagonal that an index may come twice."""
    if indices.shape[-1] == 1:
        return posterior.sd[indices][..., None] ** 2
    distinct, places = np.unique(indices, return_inverse=True)
    blocks = posterior.covariance(distinct, distinct)[places[..., :, None], places[..., None, :]]
    return blocks + LEAST_VARIANCE * posterior.noise[indices][..., None] * np.eye(indices.shape[-1])


def _inputs(indices: Sequence[int]) -> Tensor:
    return torch.tensor(list(indices), dtype=torch.float64)[:, None]
