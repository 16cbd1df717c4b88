"""BoTorch's improvement rules, on beliefs. BoTorch maximises, so it is given minus the losses."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.acquisition.multi_objective import ExpectedHypervolumeImprovement
from botorch.models.model import Model
from botorch.posteriors import TorchPosterior
from botorch.utils.multi_objective.box_decompositions import FastNondominatedPartitioning
from botorch.utils.multi_objective.hypervolume import infer_reference_point
from botorch.utils.multi_objective.pareto import is_non_dominated
from numpy.typing import NDArray

from acquisition.posterior import Posterior

CHUNK = 500


class _LookUp(Model):
    """Its inputs are candidates' indices."""

    def __init__(self, means: NDArray, sds: NDArray) -> None:
        super().__init__()
        self._means, self._sds = torch.as_tensor(means), torch.as_tensor(sds)

    @property
    def num_outputs(self) -> int:
        return self._means.shape[1]

    def posterior(self, X: torch.Tensor, *_: Any, **__: Any) -> TorchPosterior:
        indices = X[..., 0].long()
        return TorchPosterior(torch.distributions.Normal(self._means[indices], self._sds[indices]))


@torch.no_grad()
def log_expected_improvement(posteriors: Sequence[Posterior]) -> NDArray:
    scales = np.array([np.sqrt(each.noise.mean()) for each in posteriors])  # BoTorch's floors suit values near 1
    model = _LookUp(
        np.transpose([-each.criterion.loss(each.mean) for each in posteriors]) / scales,
        np.transpose([each.sd for each in posteriors]) / scales,
    )
    measured = torch.as_tensor(np.transpose([-each.criterion.loss(each.measured) for each in posteriors]) / scales)
    indices = torch.arange(len(posteriors[0].mean), dtype=torch.float64)[:, None, None]
    if len(posteriors) == 1:
        return LogExpectedImprovement(model, measured.max())(indices).numpy()
    front = measured[is_non_dominated(measured)]
    corner = infer_reference_point(front)
    with warnings.catch_warnings(action="ignore"):
        boxes: Any = FastNondominatedPartitioning(corner, front)
        rule = ExpectedHypervolumeImprovement(model, corner.tolist(), boxes)
    return torch.cat([*map(rule, indices.split(CHUNK))]).clamp(min=1e-300).log().numpy()
