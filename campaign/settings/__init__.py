"""The settings that `campaign.toml` and Python share: a class for each section."""

from campaign.settings.budget import Budget
from campaign.settings.dispatch import Dispatch
from campaign.settings.loop import Loop
from campaign.settings.model import Moda, Model
from campaign.settings.objective import Objective

__all__ = ["Budget", "Dispatch", "Loop", "Moda", "Model", "Objective"]
