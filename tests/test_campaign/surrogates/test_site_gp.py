"""The site GP against GPyTorch on the same kernel, written out term by term, and against itself when sparse."""

from itertools import product

import gpytorch
import numpy as np
import pytest
import torch
from helpers import VASKA, made_up, space

from campaign import Model, Space
from campaign.picking.surrogates import Surrogates
from campaign.space.pool import Pool
from campaign.surrogates import Data, site_gp
from campaign.surrogates.site_kernel import SiteKernel

FULL = space(VASKA)
AMINES = {"NH3": "[NH3:1]", "PH3": "[PH3:1]", "NMe3": "C[N:1](C)C", "CO": "[C-:1]#[O+]", "SH2": "[SH2:1]"}
SYMMETRIC = Space("Pd", 2, "square-planar", {"L": AMINES}, ["L"] * 4)


def features_of(ligand_space):
    return Surrogates(Pool(ligand_space), Model(), {}).features


class PlainSiteKernel(gpytorch.kernels.Kernel):
    """The formula of the theory page. An input is a row of ligand indices, and then the trends."""

    def __init__(self, sites, logs):
        super().__init__()
        self.sites, self.logs = sites, logs
        every = np.arange(len(sites.ligands))
        self.tanimoto = torch.as_tensor(sites.tanimoto(every, every))

    def ligand_kernel(self, site):
        ligand_set = self.sites.set_of[site]
        lengths = (self.logs["lengths"] + self.logs["set lengths"])[ligand_set].exp()
        scaled = torch.as_tensor(self.sites.descriptors[ligand_set]) / lengths
        rbf = torch.exp(-((scaled[:, None] - scaled) ** 2).sum(2) / 2)
        shares = self.logs["mix"][ligand_set].softmax(0)
        return shares[0] * torch.eye(len(rbf), dtype=rbf.dtype) + shares[1] * self.tanimoto + shares[2] * rbf

    def forward(self, x1, x2, diag=False, **params):
        count, rotations = len(self.sites.set_of), self.sites.symmetries
        tables = [self.ligand_kernel(site) for site in range(count)]
        subsets = list(product((0, 1), repeat=count))
        orbit = {subset: min(tuple(subset[site] for site in turn) for turn in rotations) for subset in subsets}
        orbits = sorted(set(orbit.values()))
        total = 0
        for rotation, subset in product(rotations, subsets):
            weight = self.logs["orbit weights"][orbits.index(orbit[subset])] + self.logs["order weights"][sum(subset)]
            term = weight.exp() * x1.new_ones(len(x1), len(x2))
            for site in np.flatnonzero(subset):
                term = term * tables[site][x1[:, site].long()][:, x2[:, rotation[site]].long()]
            total = total + term / len(rotations)
        total = self.logs["scale"].exp() * total + x1[:, count:] * self.logs["trends"].exp() @ x2[:, count:].T
        return total.diagonal() if diag else total


class PlainSiteGp(gpytorch.models.ExactGP):
    def __init__(self, sites, logs, rows, trends, targets, variances):
        log_noise = logs["scale"] + logs["noise"] + logs["ligand noise"][torch.as_tensor(rows).long()].sum(1)
        noise = log_noise.exp() + site_gp.LEAST_NOISE + torch.as_tensor(variances)
        inputs = torch.as_tensor(np.hstack([rows, trends]))
        super().__init__(inputs, torch.as_tensor(targets), gpytorch.likelihoods.FixedNoiseGaussianLikelihood(noise))
        self.kernel = PlainSiteKernel(sites, logs)

    def forward(self, inputs):
        return gpytorch.distributions.MultivariateNormal(inputs.new_zeros(len(inputs)), self.kernel(inputs))


@pytest.mark.parametrize(("ligand_space", "trend_count"), [(FULL, 0), (FULL, 2), (SYMMETRIC, 1)])
def test_the_likelihood_and_its_gradient_are_gpytorch_s(ligand_space, trend_count):
    random, sites = np.random.default_rng(0), features_of(ligand_space).sites
    rows = random.permutation(ligand_space.rows)[:135]  # more than one block of the inner loops
    targets, variances = random.normal(size=len(rows)), random.uniform(0, 0.1, len(rows))
    trends = random.normal(size=(len(rows), trend_count))
    ours = site_gp.NegativeLogPosterior(SiteKernel(sites), len(sites.ligands), rows, targets, variances, trends)
    scores = torch.tensor(random.normal(size=ours.size), requires_grad=True)
    loss, gradient = ours(scores.detach().numpy())

    parts = scores.split([prior.centre.size for prior in ours.priors.values()])
    logs = {
        name: torch.as_tensor(prior.centre) + prior.sd * part.reshape(prior.centre.shape)
        for (name, prior), part in zip(ours.priors.items(), parts, strict=True)
    }
    model = PlainSiteGp(sites, logs, rows, trends, targets, variances)
    marginal = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    log_likelihood = len(rows) * marginal(model(*model.train_inputs), model.train_targets)
    expected = -log_likelihood - len(rows) * np.log(2 * np.pi) / 2 + scores @ scores / 2
    expected.backward()
    assert loss == pytest.approx(expected.item(), rel=1e-9)
    assert gradient == pytest.approx(scores.grad.numpy(), rel=1e-6, abs=1e-7)


def test_the_posterior_is_gpytorch_s():
    features, rows = features_of(FULL), np.random.default_rng(0).permutation(FULL.rows)
    data = Data(rows[:40], np.array([made_up(FULL.at(row)) for row in rows[:40]]), np.zeros(40))
    ours = site_gp.SiteGp(features, data)
    logs = {name: torch.as_tensor(value) for name, value in ours._logs.items()}
    model = PlainSiteGp(features.sites, logs, data.rows, np.empty((40, 0)), data.standardised, data.variances).eval()
    expected, prediction = model(torch.as_tensor(rows[40:60], dtype=torch.float64)), ours.predict(rows[40:60])
    covariance = expected.covariance_matrix.numpy() * data.scale**2
    assert prediction.mean == pytest.approx(expected.mean.numpy() * data.scale + data.values.mean())
    assert prediction.variance == pytest.approx(covariance.diagonal())
    assert prediction.covariance(np.arange(20), np.arange(20)) == pytest.approx(covariance, abs=1e-9)


def test_the_sparse_gp_agrees_with_the_exact_one(monkeypatch):
    features, rows = features_of(FULL), np.random.default_rng(0).permutation(FULL.rows)
    values = np.array([made_up(FULL.at(row)) for row in rows[:500]])
    data = Data(rows[:400], values[:400], np.zeros(400))
    exact = site_gp.SiteGp(features, data).predict(rows[400:500])
    monkeypatch.setattr(site_gp.SiteGp, "EXACT_UP_TO", 200)
    sparse = site_gp.SiteGp(features, data).predict(rows[400:500])
    assert abs(sparse.mean - exact.mean).mean() < 0.03 * values.std()
    assert (abs(sparse.mean - values[400:]) < 3 * sparse.result_sd).mean() > 0.9
