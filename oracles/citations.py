"""The papers that a methods paragraph cites, numbered as they come up."""

from dataclasses import dataclass, field

ASE = "A. H. Larsen et al., J. Phys.: Condens. Matter 29, 273002 (2017), doi:10.1088/1361-648X/aa680e"
BECKE_JOHNSON = "S. Grimme, S. Ehrlich, and L. Goerigk, J. Comput. Chem. 32, 1456 (2011), doi:10.1002/jcc.21759"
BROKEN_SYMMETRY = "L. Noodleman, J. Chem. Phys. 74, 5737 (1981), doi:10.1063/1.440939"
D3 = "S. Grimme, J. Antony, S. Ehrlich, and H. Krieg, J. Chem. Phys. 132, 154104 (2010), doi:10.1063/1.3382344"
D4 = "E. Caldeweyher et al., J. Chem. Phys. 150, 154122 (2019), doi:10.1063/1.5090222"
DEF2 = "F. Weigend and R. Ahlrichs, Phys. Chem. Chem. Phys. 7, 3297 (2005), doi:10.1039/b508541a"
FITTING = {
    "def2-universal-jfit": "F. Weigend, Phys. Chem. Chem. Phys. 8, 1057 (2006), doi:10.1039/b515623h",
    "def2-universal-jkfit": "F. Weigend, J. Comput. Chem. 29, 167 (2008), doi:10.1002/jcc.20702",
}
FRIEDERICH = "P. Friederich et al., Chem. Sci. 11, 4584 (2020), doi:10.1039/d0sc00445f"
GAUSSIAN_PROCESSES = "C. E. Rasmussen and C. K. I. Williams, Gaussian Processes for Machine Learning, MIT Press (2006)"
IEF_PCM = "E. Cancès, B. Mennucci, and J. Tomasi, J. Chem. Phys. 107, 3032 (1997), doi:10.1063/1.474659"
PYSCF = "Q. Sun et al., J. Chem. Phys. 153, 024109 (2020), doi:10.1063/5.0006074"
RDKIT = "RDKit: open-source cheminformatics, rdkit.org"
STRATMANN = (
    "R. E. Stratmann, G. E. Scuseria, and M. J. Frisch, Chem. Phys. Lett. 257, 213 (1996), "
    "doi:10.1016/0009-2614(96)00600-8"
)
XTB = "C. Bannwarth, S. Ehlert, and S. Grimme, J. Chem. Theory Comput. 15, 1652 (2019), doi:10.1021/acs.jctc.8b01176"


@dataclass
class Citations:
    """A paragraph's list of references. Call it where a paper is cited."""

    references: list[str] = field(default_factory=list)

    def __call__(self, *references: str) -> str:
        """Adds those that are new, and returns their numbers as they stand after a word: ` [1, 2]`."""
        cited = list(dict.fromkeys(" ".join(reference.split()) for reference in references))
        self.references += [reference for reference in cited if reference not in self.references]
        numbers = ", ".join(str(self.references.index(reference) + 1) for reference in cited)
        return f" [{numbers}]" if numbers else ""
