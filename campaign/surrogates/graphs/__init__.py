"""Graph networks, for use on their own. `ensemble` makes a campaign's surrogates of them."""

from campaign.surrogates.graphs.tensors import to_data
from campaign.surrogates.graphs.training import GraphNetwork, outliers

__all__ = ["GraphNetwork", "outliers", "to_data"]
