"""A ligand: a SMILES whose donor atom has atom map 1. Further donors have 2, 3 and so on, along the chain."""

from dataclasses import dataclass, field
from functools import cached_property

from rdkit import Chem, rdBase

from oracles.errors import SetupError
from oracles.molecules.slips import likely_meant, odd_atoms, oddity

MAX_SMILES_LENGTH = 2000
MAX_DONORS = 6


@dataclass(frozen=True)
class Ligand:
    """Two ligands are equal when their structures are, whatever their names and however they were written.

    Making one raises `SetupError` for a SMILES that cannot be a ligand's. Atoms are numbered as in `molecule`.
    """

    name: str = field(compare=False)
    smiles: str
    as_written: bool = field(default=False, compare=False, kw_only=True)  # a radical, say, is really meant

    def __post_init__(self) -> None:
        object.__setattr__(self, "smiles", _canonical(self.name, self.smiles))

    @property
    def key(self) -> str:
        """Its canonical SMILES."""
        return self.smiles

    @cached_property
    def skeleton(self) -> Chem.Mol:
        """As its SMILES has it. Shared: copy it before changing it."""
        return _parse(self.smiles)

    @cached_property
    def molecule(self) -> Chem.Mol:
        """With all its hydrogens, and shared too."""
        return Chem.AddHs(self.skeleton)

    @cached_property
    def donors(self) -> list[int]:
        """The atoms that bind the metal, in the order of their marks."""
        marked = [(atom.GetAtomMapNum(), atom.GetIdx()) for atom in self.skeleton.GetAtoms() if atom.GetAtomMapNum()]
        return [index for _, index in sorted(marked)]

    @property
    def donor(self) -> int:
        """The atom with mark 1."""
        return self.donors[0]

    def bound_through(self, donor: int) -> Ligand:
        """As the site of one donor sees it: that has mark 1, and the others 2."""
        seen = Chem.Mol(self.skeleton)
        for index in self.donors:
            seen.GetAtomWithIdx(index).SetAtomMapNum(1 if index == donor else 2)
        return Ligand(self.name, Chem.MolToSmiles(seen))

    @cached_property
    def numbers(self) -> tuple[int, ...]:
        """The atomic number of each atom."""
        return tuple(atom.GetAtomicNum() for atom in self.molecule.GetAtoms())

    @cached_property
    def bonds(self) -> tuple[tuple[int, int], ...]:
        """Pairs of atoms."""
        return tuple((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in self.molecule.GetBonds())

    @cached_property
    def charge(self) -> int:
        """The sum of its formal charges."""
        return Chem.GetFormalCharge(self.molecule)

    @property
    def binds_end_on(self) -> bool:
        """Whether the donor is the end of a linear unit, as in CO, isocyanides, nitriles and NCS."""
        neighbours = self.molecule.GetAtomWithIdx(self.donor).GetNeighbors()
        if len(neighbours) != 1:
            return False
        bond = self.molecule.GetBondBetweenAtoms(self.donor, neighbours[0].GetIdx())
        linear = neighbours[0].GetHybridization() == Chem.HybridizationType.SP
        return bond.GetBondTypeAsDouble() == 3 or (linear and bond.GetBondTypeAsDouble() == 2)

    @property
    def is_linear(self) -> bool:
        """Whether turning it about its bond to the metal changes next to nothing."""
        return len(self.numbers) == 1 or (self.binds_end_on and self.molecule.GetNumHeavyAtoms() <= 3)

    @cached_property
    def has_two_faces(self) -> bool:
        """Whether half a turn gives another structure, as it does for imidazole or PH3 but not for pyridine."""
        ranks = Chem.CanonicalRankAtoms(self.molecule, breakTies=False)
        sides = [ranks[atom.GetIdx()] for atom in self.molecule.GetAtomWithIdx(self.donor).GetNeighbors()]
        symmetric = len(sides) == 2 and sides[0] == sides[1] and self.numbers[self.donor] in (6, 7, 15)
        nitro = self.molecule.HasSubstructMatch(Chem.MolFromSmarts("[O-][NX2]=O")) and self.numbers[self.donor] == 7
        return not (self.is_linear or symmetric or nitro)

    def check_meant(self) -> None:
        """Raises `SetupError` if its SMILES is most likely a slip for another molecule's, unless `as_written`."""
        if self.as_written:
            return
        odd = odd_atoms(self.skeleton)
        if not odd:
            return
        raise SetupError(
            f"ligand {self.name!r}: in {self.smiles}, {oddity(odd[0])}. {_suggestion(self.skeleton)}"
            "If it is meant, write yes in a column `as_written`; in Python, Ligand(name, smiles, as_written=True)"
        )

    def __getstate__(self) -> dict[str, str | bool]:
        """Without the cached molecules, which are quick to make again."""
        return {"name": self.name, "smiles": self.smiles, "as_written": self.as_written}


def _suggestion(molecule: Chem.Mol) -> str:
    meant = likely_meant(molecule)
    return f"Did you mean {' or '.join(meant)}? " if meant else ""


def _parse(smiles: str, sanitize: bool = True) -> Chem.Mol | None:
    options = Chem.SmilesParserParams()
    options.removeHs = False  # the donor may be one
    options.parseName = False  # or "C O" would be methane, named O
    options.sanitize = sanitize
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(smiles, options)


def _canonical(name: str, smiles: str) -> str:
    """RDKit's canonical SMILES, with no hydrogen as an atom of its own unless it is a donor."""
    if len(smiles) > MAX_SMILES_LENGTH:
        raise SetupError(f"ligand {name!r}: its SMILES is over the limit of {MAX_SMILES_LENGTH} characters")
    where = f"ligand {name!r}: the SMILES {smiles!r}"
    molecule = _parse(smiles.strip()) if smiles.isascii() else None
    if molecule is None or not molecule.GetNumAtoms():
        raw = _parse(smiles.strip(), sanitize=False)
        with rdBase.BlockLogs():
            problems = Chem.DetectChemistryProblems(raw) if raw else []
        cause = problems[0].Message() if problems else "check its brackets, ring numbers and element symbols"
        suggestion = _suggestion(raw) if raw and problems else ""
        raise SetupError(f"{where} is not valid: {cause}. {suggestion}".rstrip(". "))
    marks = [atom.GetAtomMapNum() for atom in molecule.GetAtoms() if atom.GetAtomMapNum()]
    if 1 not in marks:
        raise SetupError(f"{where} has no donor mark; give the atom that binds atom map 1, as in C[P:1](C)C")
    if marks.count(1) > 1 or len(marks) > MAX_DONORS:
        raise SetupError(f"{where} marks {len(marks)} donor atoms; mark one :1, and up to five more :2, :3 and so on")
    if len(Chem.GetMolFrags(molecule)) > 1:
        raise SetupError(f"{where} is more than one molecule; leave out counter-ions and solvent")
    if any(atom.GetAtomicNum() == 0 for atom in molecule.GetAtoms()):
        raise SetupError(f"{where} has a wildcard atom; write the ligand alone, and mark its donor with :1")
    keep_donor = Chem.RemoveHsParameters()
    keep_donor.removeMapped = keep_donor.showWarnings = False
    return Chem.MolToSmiles(Chem.RemoveHs(molecule, keep_donor))
