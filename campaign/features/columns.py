"""Laying out descriptions, which are named blocks of numbers, as the rows of one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oracles.descriptors import Blocks
from oracles.errors import SetupError

MOST_NUMBERS = 300_000_000  # in a table: 2.4 GB


@dataclass(frozen=True)
class Columns:
    """Where each block of a description goes in a row. Shorter and absent ones are padded with zeros."""

    widths: Mapping[str, int]

    @classmethod
    def of(cls, descriptions: Sequence[Blocks]) -> Columns:
        """With room for the widest block of each name."""
        shapes = {(name, block.shape[-1]) for blocks in descriptions for name, block in blocks.items()}
        return cls(dict(sorted(shapes)))

    @property
    def labels(self) -> list[str]:
        """A heading for each column, which begins with "intra" or "inter" where its block's name does."""
        labels = []
        for name, width in self.widths.items():
            part, _, rest = name.partition(" ")
            if "|" in rest or width == 1:
                labels += [f"{part} {entry}" for entry in rest.split("|")]
            else:
                labels += [f"{part} {rest} {number}" for number in range(1, width + 1)]
        return labels

    def table(self, descriptions: Sequence[Blocks]) -> NDArray:
        """(descriptions, columns). A block that is wider than its place is cut."""
        total = sum(self.widths.values())
        if len(descriptions) * total > MOST_NUMBERS:
            raise SetupError(
                f"{len(descriptions):,} structures of {total:,} features are over the limit of {MOST_NUMBERS:,}"
            )
        table = np.zeros((len(descriptions), total))
        start = 0
        for name, width in self.widths.items():
            for row, blocks in zip(table, descriptions, strict=True):
                if name in blocks:
                    block = blocks[name][:width]
                    row[start : start + len(block)] = block
            start += width
        return table
