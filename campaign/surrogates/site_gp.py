"""The default surrogate: a Gaussian process with the site kernel, and noise that depends on the ligands."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from acquisition.belief import Prediction
from campaign.features import Features
from campaign.surrogates import Data
from campaign.surrogates.site_kernel import Priors, SiteKernel, Values

EXACT_UP_TO = 2000  # results; past it the GP is sparse, on this many of them
TUNING_WORK = 64e6  # kernel terms that one step of tuning may take; past it, a sample of the results is used
TUNED_LIGANDS = 800  # the same for the ligands in them, whose tables grow as the square
NOISE, LEAST_NOISE = 0.02, 1e-4  # as shares of the results' variance; the first is the prior's centre
CHUNK = 1000  # results at a time


class SiteGp:
    def __init__(self, features: Features, data: Data) -> None:
        self._kernel, self._data = SiteKernel(features.sites), data
        trends = data.trends(data.rows)
        self._trend_centre, self._trend_scale = trends.mean(0), np.where(np.ptp(trends, axis=0), trends.std(0), 1)
        self._ligands = len(features.ligands)
        targets, extra = data.standardised, data.variances / data.scale**2
        debuts = np.sort(np.unique(data.rows, return_index=True)[1]) // data.rows.shape[1]  # each ligand's first result
        few = slice(
            min([EXACT_UP_TO, int(math.sqrt(2 * TUNING_WORK / self._kernel.work)), *debuts[TUNED_LIGANDS:][:1]])
        )
        self._values = self._tune(data.rows[few], targets[few], extra[few])

        noise = self._noise(self._values, data.rows) + extra
        if len(targets) <= EXACT_UP_TO:
            self._basis = data.rows
            self._precision = inverse(self._prior(data.rows, data.rows) + np.diag(noise))[0]
            self._weights = self._precision @ targets
        else:
            self._go_sparse(data.rows, targets, noise)

    def predict(self, rows: NDArray) -> Prediction:
        cross, scale = self._prior(rows, self._basis), self._data.scale
        solved = cross @ self._precision

        def covariance(these: NDArray, those: NDArray) -> NDArray:
            return (self._prior(rows[these], rows[those]) - (solved @ cross[those].T)[these]) * scale**2

        return Prediction(
            cross @ self._weights * scale + self._data.values.mean(),
            np.maximum(self._own(rows) - np.einsum("ij,ij->i", solved, cross), 0) * scale**2,
            self._noise(self._values, rows) * scale**2,
            covariance,
        )

    def _trends(self, rows: NDArray) -> NDArray:
        return (self._data.trends(rows) - self._trend_centre) / self._trend_scale

    def _prior(self, these: NDArray, those: NDArray) -> NDArray:
        prior = self._kernel.between(self._values, these, those)
        prior *= np.exp(self._values["scale"])
        if self._trend_centre.size:
            prior += self._trends(these) * np.exp(self._values["trends"]) @ self._trends(those).T
        return prior

    def _own(self, rows: NDArray) -> NDArray:
        values = self._values
        return self._kernel.diagonal(values, rows) * np.exp(values["scale"]) + (
            self._trends(rows) ** 2 @ np.exp(values["trends"])
        )

    def _noise(self, values: Values, rows: NDArray) -> NDArray:
        """A factor for each ligand: floppy ones, and ones that change the mechanism, scatter more."""
        return np.exp(values["scale"] + values["noise"] + values["ligand noise"][rows].sum(1)) + LEAST_NOISE

    def _tune(self, rows: NDArray, targets: NDArray, extra: NDArray) -> Values:
        """The most probable hyperparameters, searched from their prior's centre."""
        gram, trends = self._kernel.on(rows), self._trends(rows)
        priors: Priors = self._kernel.priors | {
            "noise": (np.log([NOISE]), 1.0),
            "ligand noise": (np.zeros(self._ligands), 0.5),
            "trends": (np.zeros(trends.shape[1]), 1.0),
            "scale": (np.zeros(1), 2.0 * bool(trends.size)),  # a good trend leaves little to the rest
        }
        cuts = np.cumsum([centre.size for centre, _ in priors.values()])

        def unpacked(scores: NDArray) -> Values:
            # Clipped, or results that a trend fits exactly would draw the line search into overflow.
            parts = zip(priors.items(), np.split(scores.clip(-8, 8), cuts), strict=False)
            return {name: centre + sd * part.reshape(centre.shape) for (name, (centre, sd)), part in parts}

        def loss(scores: NDArray) -> tuple[float, NDArray]:
            values = unpacked(scores)
            (sites, pulled), noise, scale = gram(values), self._noise(values, rows), np.exp(values["scale"])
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

    def _go_sparse(self, rows: NDArray, targets: NDArray, noise: NDArray) -> None:
        """FITC, on the two tails of the results, where searches go on, and a sample of the rest."""
        tails = abs(targets) >= np.sort(abs(targets))[-EXACT_UP_TO // 2]
        self._basis = rows[np.argsort(~tails, kind="stable")[:EXACT_UP_TO]]
        identity = np.eye(EXACT_UP_TO)
        root = cholesky(self._prior(self._basis, self._basis) + LEAST_NOISE / 10 * identity, lower=True)
        whiten, seen, pull = lapack.dtrtri(root, lower=True)[0], identity.copy(), np.zeros(EXACT_UP_TO)
        for start in range(0, len(rows), CHUNK):
            part = slice(start, start + CHUNK)
            cross = self._prior(rows[part], self._basis) @ whiten.T
            sd = np.sqrt(noise[part] + np.maximum(self._own(rows[part]) - (cross**2).sum(1), 0))
            cross /= sd[:, None]
            seen += cross.T @ cross
            pull += targets[part] / sd @ cross
        unseen = inverse(seen)[0]
        self._weights, self._precision = unseen @ pull @ whiten, whiten.T @ (identity - unseen) @ whiten


def inverse(matrix: NDArray) -> tuple[NDArray, float]:
    """Of a positive definite matrix, with the logarithm of its determinant."""
    lower = lapack.dpotri(factor := cholesky(matrix, lower=True), lower=True)[0]
    return lower + np.tril(lower, -1).T, 2 * np.log(factor.diagonal()).sum()
