"""What models and samplers know of a candidate before anything is computed."""

from campaign.features.features import Features, split, varying
from campaign.features.registry import GRAPHS, REPRESENTATIONS, SPLIT, STRUCTURAL, Name, check

__all__ = ["GRAPHS", "REPRESENTATIONS", "SPLIT", "STRUCTURAL", "Features", "Name", "check", "split", "varying"]
