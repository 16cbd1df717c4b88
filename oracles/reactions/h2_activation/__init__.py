"""The barrier to oxidative addition of H2 at a square-planar complex."""
