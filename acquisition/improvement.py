"""The built-in expected improvements, which are BoTorch's analytic ones."""

import warnings
from collections.abc import Sequence
from typing import cast

import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.acquisition.multi_objective import ExpectedHypervolumeImprovement
from botorch.utils.multi_objective.box_decompositions import FastNondominatedPartitioning, NondominatedPartitioning
from botorch.utils.multi_objective.hypervolume import infer_reference_point
from botorch.utils.multi_objective.pareto import is_non_dominated
from numpy.typing import NDArray

from acquisition.botorch import CandidateModel, evaluated
from acquisition.posterior import Posterior


@torch.no_grad()
def log_expected_improvement(posteriors: Sequence[Posterior]) -> NDArray:
    """(candidates,) logarithms of the improvement on the measured results that each candidate is expected to bring.

    With one objective it is LogEI: Ament, Daulton, Eriksson, Balandat and Bakshy, NeurIPS 36 (2023), arXiv:2310.20708.
    With several it is that of the hypervolume under the Pareto front: Emmerich, Giannakoglou and Naujoks, IEEE Trans.
    Evol. Comput. 10, 421 (2006), doi:10.1109/TEVC.2005.859463.
    """
    model, count = CandidateModel(posteriors), len(posteriors[0].mean)
    if len(posteriors) == 1:
        return evaluated(LogExpectedImprovement(model, model.Y_baseline.max()), count, chunk=count).numpy()
    front = model.Y_baseline[is_non_dominated(model.Y_baseline)]
    reference_point = infer_reference_point(front)
    with warnings.catch_warnings(action="ignore"):  # BoTorch recommends its Monte Carlo form, which is far slower
        # It only reads the cells' bounds, so the fast partitioning serves, though its annotation names the slow one.
        partitioning = cast(NondominatedPartitioning, FastNondominatedPartitioning(reference_point, front))
        acquisition = ExpectedHypervolumeImprovement(model, reference_point.tolist(), partitioning)
    return evaluated(acquisition, count).clamp(min=1e-300).log().numpy()
