"""The default surrogate: a Gaussian process with the site kernel, and noise that depends on the ligands."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from campaign.features import Features
from campaign.surrogates import Data
from campaign.surrogates.gaussian import GaussianProcess
from campaign.surrogates.site_kernel import Priors, SiteKernel, Values

TUNING_WORK = 64e6  # kernel terms that one step of tuning may take; past it, a sample of the results is used
TUNED_LIGANDS = 800  # the same for the ligands in them, whose tables grow as the square
NOISE, LEAST_NOISE = 0.02, 1e-4  # as shares of the results' variance; the first is the prior's centre


class SiteGp(GaussianProcess):
    def __init__(self, features: Features, data: Data) -> None:
        self._kernel, self._data = SiteKernel(features.sites), data
        trends = data.trends(data.rows)
        self._trend_centre, self._trend_scale = trends.mean(0), np.where(np.ptp(trends, axis=0), trends.std(0), 1)
        self._ligands = len(features.ligands)
        targets, extra = data.standardised, data.variances / data.scale**2
        debuts = np.sort(np.unique(data.rows, return_index=True)[1]) // data.rows.shape[1]  # each ligand's first result
        affordable = int(math.sqrt(2 * TUNING_WORK / self._kernel.work))
        few = slice(min([self.EXACT_UP_TO, affordable, *debuts[TUNED_LIGANDS:][:1]]))
        self._values = self._tune(data.rows[few], targets[few], extra[few])
        self._condition(data)

    def _trends(self, rows: NDArray) -> NDArray:
        return (self._data.trends(rows) - self._trend_centre) / self._trend_scale

    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        prior = self._kernel.between(self._values, these, those)
        prior *= np.exp(self._values["scale"])
        if self._trend_centre.size:
            prior += self._trends(these) * np.exp(self._values["trends"]) @ self._trends(those).T
        return prior

    def _own(self, inputs: NDArray) -> NDArray:
        of_sites = self._kernel.diagonal(self._values, inputs) * np.exp(self._values["scale"])
        return of_sites + self._trends(inputs) ** 2 @ np.exp(self._values["trends"])

    def _noise(self, inputs: NDArray) -> NDArray:
        return _scatter(self._values, inputs)

    def _tune(self, rows: NDArray, targets: NDArray, extra: NDArray) -> Values:
        """The most probable hyperparameters, searched from their prior's centre."""
        gram, trends = self._kernel.on(rows), self._trends(rows)
        priors: Priors = self._kernel.priors | {
            "noise": (np.log([NOISE]), 1.0),
            "ligand noise": (np.zeros(self._ligands), 0.5),
            "trends": (np.zeros(trends.shape[1]), 1.0),
            "scale": (np.zeros(1), 2.0 if trends.size else 0.0),  # a good trend leaves little to the rest
        }
        cuts = np.cumsum([centre.size for centre, _ in priors.values()])

        def unpacked(scores: NDArray) -> Values:
            # Clipped, or results that a trend fits exactly would draw the line search into overflow.
            parts = zip(priors.items(), np.split(scores.clip(-8, 8), cuts), strict=False)
            return {name: centre + sd * part.reshape(centre.shape) for (name, (centre, sd)), part in parts}

        def loss(scores: NDArray) -> tuple[float, NDArray]:
            values = unpacked(scores)
            (sites, pulled), noise, scale = gram(values), _scatter(values, rows), np.exp(values["scale"])
            weighted = trends * np.exp(values["trends"] / 2)
            whole = scale * sites + weighted @ weighted.T
            whole[np.diag_indices_from(whole)] += noise + extra
            factor = cholesky(whole, lower=True, overwrite_a=True, check_finite=False)
            whitened = solve_triangular(factor, targets, lower=True, check_finite=False)
            weights = solve_triangular(factor, whitened, lower=True, trans="T", check_finite=False)
            # In the lower triangle, where an entry off the diagonal stands for two.
            by = lapack.dpotri(factor, lower=True)[0] - np.tril(np.outer(weights, weights))
            by[np.diag_indices_from(by)] /= 2
            of_noise = by.diagonal() * (noise - LEAST_NOISE)
            gradient = {name: scale * each for name, each in pulled(by).items()} | {
                "noise": of_noise.sum(),
                "ligand noise": np.bincount(rows.ravel(), of_noise.repeat(rows.shape[1]), self._ligands),
                "trends": (weighted * (by @ weighted)).sum(0),
            }
            gradient["scale"] = gradient["order weights"].sum() + of_noise.sum()
            slopes = np.concatenate([sd * np.ravel(gradient[name]) for name, (_, sd) in priors.items()])
            return (whitened @ whitened + scores @ scores) / 2 + np.log(factor.diagonal()).sum(), slopes + scores

        options = {"maxiter": 30, "maxfun": 40, "ftol": 1e-4}
        return unpacked(minimize(loss, np.zeros(cuts[-1]), jac=True, method="L-BFGS-B", options=options).x)


def _scatter(values: Values, rows: NDArray) -> NDArray:
    """With a factor for each ligand: floppy ones, and ones that change the mechanism, scatter more."""
    return np.exp(values["scale"] + values["noise"] + values["ligand noise"][rows].sum(1)) + LEAST_NOISE
