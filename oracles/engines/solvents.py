"""Solvents, under the names of the Minnesota database and those that chemists use."""

import difflib
import re

from pyscf.solvent.smd import solvent_db

from oracles.errors import SetupError

# Each solvent's static relative permittivity.
SOLVENTS = {name.lower().replace(" ", ""): row[5] for name, row in solvent_db.items() if name}
SYNONYMS = {
    "1,2-dichloroethane": "dce dichloroethane",
    "1,2-ethanediol": "ethyleneglycol",
    "1,4-dioxane": "dioxane",
    "1-butanol": "butanol n-butanol buoh nbuoh",
    "1-octanol": "octanol n-octanol",
    "1-propanol": "propanol n-propanol nproh",
    "2,2,2-trifluoroethanol": "tfe trifluoroethanol",
    "2,2,4-trimethylpentane": "isooctane",
    "2-methyl-2-propanol": "tbuoh t-butanol tert-butanol",
    "2-propanol": "ipa iproh isopropanol",
    "aceticacid": "acoh hoac",
    "acetone": "me2co",
    "acetonitrile": "mecn acn ch3cn",
    "benzene": "c6h6 phh",
    "benzonitrile": "phcn",
    "butanone": "mek 2-butanone",
    "carbondisulfide": "cs2",
    "carbontetrachloride": "ccl4",
    "chlorobenzene": "phcl",
    "chloroform": "chcl3",
    "decalin(cis/transmixture)": "decalin",
    "dichloromethane": "dcm ch2cl2 methylenechloride",
    "diethylether": "ether et2o",
    "dimethylsulfoxide": "dmso",
    "ethanol": "etoh",
    "ethylethanoate": "etoac ethylacetate",
    "fluorobenzene": "phf",
    "methanol": "meoh ch3oh",
    "n,n-dimethylacetamide": "dma dmac dimethylacetamide",
    "n,n-dimethylformamide": "dmf dimethylformamide",
    "n-heptane": "heptane",
    "n-hexane": "hexane",
    "n-methylformamide(e/zmixture)": "nmf n-methylformamide",
    "n-octane": "octane",
    "n-pentane": "pentane",
    "nitromethane": "meno2 ch3no2",
    "o-dichlorobenzene": "odcb 1,2-dichlorobenzene",
    "perfluorobenzene": "c6f6 hexafluorobenzene",
    "pyridine": "py",
    "tetrahydrofuran": "thf",
    "tetrahydrothiophene-s,s-dioxide": "sulfolane",
    "toluene": "phme",
    "triethylamine": "et3n net3",
    "water": "h2o",
    "xylene(mixture)": "xylene",
}


def _letters(name: str) -> str:
    return re.sub(r"[-_,]", "", name)


_NAMES = {_letters(spelling): name for name in SOLVENTS for spelling in (name, *SYNONYMS.get(name, "").split())}


def solvent_named(text: str) -> str:
    """The database's name for one that is written in lower case and without spaces."""
    if _letters(text) not in _NAMES:
        close = difflib.get_close_matches(_letters(text), _NAMES, cutoff=0)
        nearest = dict.fromkeys(_NAMES[spelling] for spelling in close)
        raise SetupError(f"no solvent {text!r}; the nearest are {', '.join(nearest)}")
    return _NAMES[_letters(text)]
