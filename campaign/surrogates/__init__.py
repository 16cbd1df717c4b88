"""Models of one property over the space. Their inputs are rows: (candidates, sites) indices of ligands."""

from campaign.surrogates.base import Data, Model, Surrogate, Trends, in_chunks, no_trends
from campaign.surrogates.registry import SURROGATES, surrogate_for

__all__ = ["SURROGATES", "Data", "Model", "Surrogate", "Trends", "in_chunks", "no_trends", "surrogate_for"]
