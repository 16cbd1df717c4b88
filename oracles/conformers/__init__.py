"""The lowest rotamer: ranked on the baseline, and settled by DFT where that is close."""
