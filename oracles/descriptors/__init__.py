"""Vectors that describe a structure: named blocks of numbers, each within molecules (intra) or between them (inter)."""

from oracles.units import Array

# A name such as "intra C-N" numbers its entries; one such as "intra C2s-N2s|C2p-N2p" names each.
type Blocks = dict[str, Array]
