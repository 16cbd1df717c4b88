"""Minima and saddles on a cheap baseline surface plus a Δ-model of the target level."""
