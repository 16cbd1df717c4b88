"""Where a surrogate of the user's own finds `Prediction`."""

from acquisition.posterior import Prediction

__all__ = ["Prediction"]
