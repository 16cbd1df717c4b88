"""The default surrogate: a Gaussian process with the site kernel, and noise that depends on the ligands.

The model is our own; docs/theory.md has its equations. The numbered ones here are those of Rasmussen and Williams,
Gaussian Processes for Machine Learning (2006), doi:10.7551/mitpress/3206.001.0001.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from campaign.features import Features
from campaign.surrogates.base import Data
from campaign.surrogates.gaussian import GaussianProcess
from campaign.surrogates.site_kernel import Hyperparameters, Prior, SiteKernel

# Past either bound the hyperparameters are fitted to a sample of the results, which trades their precision for time.
TUNING_WORK = 64e6  # kernel terms in one step of the fit
TUNED_LIGANDS = 800  # ligands in those results, whose tables grow as the square
# As shares of the results' variance.
NOISE = 0.02  # the prior's centre. With more, the model follows its first few results less closely
LEAST_NOISE = 1e-4  # with less, exact results would be fitted more closely, but the covariance could turn singular
MAX_SCORE = 8  # prior sd. Without a bound, results that a trend fits exactly would draw the line search into overflow
FIT_OPTIONS = {"maxiter": 30, "maxfun": 40, "ftol": 1e-4}  # of L-BFGS-B; they trade convergence for a quick round


class SiteGp(GaussianProcess):
    """Its covariance is a scale times the `SiteKernel`, plus a linear term for each trend from other evidence."""

    def __init__(self, features: Features, data: Data) -> None:
        self._kernel = SiteKernel(features.sites)
        self._data = data
        trends = data.trends(data.rows)
        self._trend_centre = trends.mean(0)
        self._trend_scale = np.where(np.ptp(trends, axis=0), trends.std(0), 1)
        sample = slice(self._affordable(data.rows))  # the results come shuffled
        loss = NegativeLogPosterior(
            self._kernel,
            len(features.ligands),
            data.rows[sample],
            data.standardised[sample],
            data.standardised_variances[sample],
            self._trends(data.rows[sample]),
        )
        fit = minimize(loss, np.zeros(loss.size), jac=True, method="L-BFGS-B", options=FIT_OPTIONS)
        self._logs = loss.hyperparameters(fit.x)
        self._condition(data)

    def _affordable(self, rows: NDArray) -> int:
        """How many of the first results the hyperparameters are fitted to."""
        count = min(self.EXACT_UP_TO, int(math.sqrt(2 * TUNING_WORK / self._kernel.work)))
        debuts = np.sort(np.unique(rows, return_index=True)[1]) // rows.shape[1]  # each ligand's first result
        if len(debuts) > TUNED_LIGANDS:
            return min(count, debuts[TUNED_LIGANDS])
        return count

    def _trends(self, rows: NDArray) -> NDArray:
        return (self._data.trends(rows) - self._trend_centre) / self._trend_scale

    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        prior = self._kernel.between(self._logs, these, those)
        prior *= np.exp(self._logs["scale"])
        if self._trend_centre.size:
            prior += self._trends(these) * np.exp(self._logs["trends"]) @ self._trends(those).T
        return prior

    def _own(self, inputs: NDArray) -> NDArray:
        of_sites = self._kernel.diagonal(self._logs, inputs) * np.exp(self._logs["scale"])
        return of_sites + self._trends(inputs) ** 2 @ np.exp(self._logs["trends"])

    def _noise(self, inputs: NDArray) -> NDArray:
        return _noise(self._logs, inputs)


class NegativeLogPosterior:
    """What the fit makes small, as a function of the scores z = (hyperparameter - prior centre) / prior sd.

    With C the covariance of the standardised `targets` y, noise included, it is eq 5.8 plus the prior, less constants:

        L = yᵀ C⁻¹ y / 2 + log det C / 2 + zᵀz / 2

    `rows` is (results, sites), and indexes so many `ligands`. `variances` is (results,), added to the noise, and
    `trends` is (results, trends), standardised.
    """

    def __init__(
        self, kernel: SiteKernel, ligands: int, rows: NDArray, targets: NDArray, variances: NDArray, trends: NDArray
    ) -> None:
        self._gram = kernel.on(rows)
        self._ligands = ligands
        self._rows = rows
        self._targets = targets
        self._variances = variances
        self._trends = trends
        # A wider prior lets the results speak sooner, and lets a few of them be overfitted.
        self.priors = kernel.priors | {
            "noise": Prior(np.log([NOISE]), 1.0),
            "ligand noise": Prior(np.zeros(ligands), 0.5),
            "trends": Prior(np.zeros(trends.shape[1]), 1.0),
            "scale": Prior(np.zeros(1), 2.0 if trends.size else 0.0),  # a good trend leaves little to the rest
        }
        self._ends = np.cumsum([prior.centre.size for prior in self.priors.values()])
        self.size = int(self._ends[-1])

    def hyperparameters(self, scores: NDArray) -> Hyperparameters:
        """From the (size,) scores, which run over the `priors` in order."""
        parts = np.split(scores.clip(-MAX_SCORE, MAX_SCORE), self._ends[:-1])
        return {
            name: prior.centre + prior.sd * part.reshape(prior.centre.shape)
            for (name, prior), part in zip(self.priors.items(), parts, strict=True)
        }

    def __call__(self, scores: NDArray) -> tuple[float, NDArray]:
        """L and its (size,) gradient. By eq 5.9, dL/dC = (C⁻¹ - a aᵀ) / 2, with a = C⁻¹ y."""
        logs = self.hyperparameters(scores)
        gram, kernel_gradient = self._gram(logs)
        noise = _noise(logs, self._rows)
        scale = np.exp(logs["scale"])
        weighted_trends = self._trends * np.exp(logs["trends"] / 2)
        covariance = scale * gram + weighted_trends @ weighted_trends.T
        covariance[np.diag_indices_from(covariance)] += noise + self._variances

        factor = cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
        whitened = solve_triangular(factor, self._targets, lower=True, check_finite=False)
        loss = (whitened @ whitened + scores @ scores) / 2 + np.log(factor.diagonal()).sum()

        weights = solve_triangular(factor, whitened, lower=True, trans="T", check_finite=False)
        # In the lower triangle, where an entry off the diagonal stands for two.
        d_covariance = lapack.dpotri(factor, lower=True)[0] - np.tril(np.outer(weights, weights))
        d_covariance[np.diag_indices_from(d_covariance)] /= 2
        d_log_noise = d_covariance.diagonal() * (noise - LEAST_NOISE)
        gradient = {name: scale * slope for name, slope in kernel_gradient(d_covariance).items()}
        gradient["noise"] = d_log_noise.sum()
        sites = self._rows.shape[1]
        gradient["ligand noise"] = np.bincount(self._rows.ravel(), d_log_noise.repeat(sites), self._ligands)
        gradient["trends"] = (weighted_trends * (d_covariance @ weighted_trends)).sum(0)
        gradient["scale"] = gradient["order weights"].sum() + d_log_noise.sum()  # it multiplies every weight alike
        d_scores = np.concatenate([prior.sd * np.ravel(gradient[name]) for name, prior in self.priors.items()])
        return loss, d_scores + scores


def _noise(logs: Hyperparameters, rows: NDArray) -> NDArray:
    """(rows,) variances, with a factor for each ligand: floppy ones, or ones that change the mechanism, scatter."""
    return np.exp(logs["scale"] + logs["noise"] + logs["ligand noise"][rows].sum(1)) + LEAST_NOISE
