"""The papers that a methods paragraph cites, numbered as they come up."""

from dataclasses import dataclass, field

ASE = "A. H. Larsen et al., J. Phys.: Condens. Matter 29, 273002 (2017)"
BECKE_JOHNSON = "S. Grimme, S. Ehrlich, and L. Goerigk, J. Comput. Chem. 32, 1456 (2011)"
D3 = "S. Grimme, J. Antony, S. Ehrlich, and H. Krieg, J. Chem. Phys. 132, 154104 (2010)"
DEF2 = "F. Weigend and R. Ahlrichs, Phys. Chem. Chem. Phys. 7, 3297 (2005)"
FITTING = {
    "def2-universal-jfit": "F. Weigend, Phys. Chem. Chem. Phys. 8, 1057 (2006)",
    "def2-universal-jkfit": "F. Weigend, J. Comput. Chem. 29, 167 (2008)",
}
FRIEDERICH = "P. Friederich et al., Chem. Sci. 11, 4584 (2020)"
GAUSSIAN_PROCESSES = "C. E. Rasmussen and C. K. I. Williams, Gaussian Processes for Machine Learning, MIT Press (2006)"
IEF_PCM = "E. Cancès, B. Mennucci, and J. Tomasi, J. Chem. Phys. 107, 3032 (1997)"
PYSCF = "Q. Sun et al., J. Chem. Phys. 153, 024109 (2020)"
RDKIT = "RDKit: open-source cheminformatics, rdkit.org"
STRATMANN = "R. E. Stratmann, G. E. Scuseria, and M. J. Frisch, Chem. Phys. Lett. 257, 213 (1996)"
XTB = "C. Bannwarth, S. Ehlert, and S. Grimme, J. Chem. Theory Comput. 15, 1652 (2019)"


@dataclass
class Citations:
    references: list[str] = field(default_factory=list)

    def __call__(self, *references: str) -> str:
        """Their numbers, as they stand after a word: ` [1, 2]`."""
        wanted = list(dict.fromkeys(" ".join(reference.split()) for reference in references))
        self.references += [reference for reference in wanted if reference not in self.references]
        numbers = ", ".join(str(self.references.index(reference) + 1) for reference in wanted)
        return f" [{numbers}]" if numbers else ""
