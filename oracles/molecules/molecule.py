"""What an oracle can compute."""

from oracles.molecules.complex import Complex
from oracles.molecules.structure import Structure

# A complex is built from its ligands; a structure comes with its coordinates.
# Both have `key`, `names`, `species`, `numbers`, `charge` and `canonical()`.
type Molecule = Complex | Structure
