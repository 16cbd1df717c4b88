"""Minima and saddles in few expensive gradients: walk on a cheap, corrected surface; check; refit; repeat."""
