"""Vectors that describe a structure: named blocks of numbers, each within molecules (intra) or between them (inter)."""

from oracles.units import Array

Blocks = dict[str, Array]
