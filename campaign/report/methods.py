"""A methods paragraph, from what the database holds."""

import json
from collections import Counter
from importlib.metadata import version
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from campaign.report.analysis import Analysis

NUMERALS = dict(enumerate(["I", "II", "III", "IV", "V", "VI", "VII", "VIII"], 1))
ORIGINS = {"told": "computed elsewhere", "requested": "chosen by hand", "random": "chosen at random"}
REFERENCES = {
    "Friederich": "P. Friederich et al., Chem. Sci. 2020, 11, 4584.",
    "PySCF": "Q. Sun et al., J. Chem. Phys. 2020, 153, 024109.",
    "xTB": "C. Bannwarth, S. Ehlert, S. Grimme, J. Chem. Theory Comput. 2019, 15, 1652.",
    "pbe": "J. P. Perdew, K. Burke, M. Ernzerhof, Phys. Rev. Lett. 1996, 77, 3865.",
    "b3lyp": "P. J. Stephens, F. J. Devlin, C. F. Chabalowski, M. J. Frisch, J. Phys. Chem. 1994, 98, 11623.",
    "-d3": "S. Grimme, J. Antony, S. Ehrlich, H. Krieg, J. Chem. Phys. 2010, 132, 154104.",
    "def2": "F. Weigend, R. Ahlrichs, Phys. Chem. Chem. Phys. 2005, 7, 3297.",
    "RDKit": "RDKit: open-source cheminformatics, rdkit.org.",
    "GP": "C. E. Rasmussen, C. K. I. Williams, Gaussian Processes for Machine Learning, MIT Press, 2006.",
}


def methods(analysis: Analysis) -> tuple[str, list[str]]:
    """The text, and its numbered references."""
    cited: list[str] = []

    def cite(*keys: str) -> str:
        cited.extend(key for key in keys if key not in cited)
        return f" [{', '.join(str(cited.index(key) + 1) for key in keys)}]" if keys else ""

    settings, space, status = analysis.store.settings(), analysis.space, analysis.status
    kind, level, size = settings["oracle kind"], settings.get("oracle level", ""), analysis.strategy.pool.size
    text = [f"The search space held {size:,} structures."]
    if space.of_ligands:
        metal = f"{space.metal}({NUMERALS.get(space.oxidation_state, space.oxidation_state)})"
        text = [
            f"The search space held {size:,} {space.geometry.name} {metal} complexes of {len(space.ligands)} ligands."
        ]

    if level:
        parts = [key for key in ("pbe", "b3lyp", "-d3", "def2") if key in level] + ["xTB"] * ("xtb" in level)
        written = level.upper().replace("DEF2", "def2").replace("XTB", "GFN2-xTB")
        computed = f"Energies were computed at the {written} level{cite(*parts)}"
        if settings.get("oracle engine") == "ASE":
            computed += " with an external calculator"
        elif level != "xtb":
            computed += f" with density fitting in PySCF{cite('PySCF')}"
        text.append(f"{computed}.")
    if kind == "h2-activation":
        text.append(
            f"Barriers to H2 activation{cite('Friederich')} are electronic energies of the transition state relative "
            f"to the separated complex and H2. Structures were built with RDKit{cite('RDKit')} and optimised on a "
            f"surface of GFN2-xTB{cite('xTB')} plus a correction fitted to DFT energies and gradients, until no "
            "component of the DFT gradient exceeded 0.001 Hartree/bohr. Each transition state has one imaginary mode "
            "on that surface, whose curvature DFT confirmed, and connects H2 with the dihydride."
        )
    elif kind == "coupling":
        text.append("Couplings are the energy of the broken-symmetry state minus that of the triplet.")
    elif not level:
        origin = {"table": "were read from a table", "manual": "were computed elsewhere"}
        text.append(f"Results {origin.get(kind, 'came from a function of the authors')}.")

    chosen = analysis.knowledge.settings.surrogate
    model = (
        f"a Gaussian process{cite('GP')}"
        if chosen == "gp"
        else f"a {chosen if isinstance(chosen, str) else 'custom'} model"
    )
    features = ", ".join(str(getattr(each, "__name__", each)) for each in analysis.knowledge.features.names)
    features = features or "a kernel over the ligands on each site"
    counts = Counter(each.method for each in analysis.finished)
    origins = ", ".join(f"{count} {ORIGINS.get(it, 'by ' + it.replace('-', ' '))}" for it, count in counts.items())
    text.append(
        f"The surrogate was {model} using {features}. Of {status['evaluations']} evaluations"
        f"{f' ({origins})' if origins else ''}, {status['ok']} gave a result, "
        f"at a cost of {status['core_hours']:.3g} core-hours."
    )
    used = {
        pair for _, versions, _ in analysis.store.provenance().values() for pair in json.loads(versions or "{}").items()
    }
    programs = [f"vaska-campaign {version('vaska-campaign')}", *(" ".join(pair) for pair in sorted(used))]
    text.append(f"Software: {', '.join(programs)}; random seed {settings['seed']}.")
    return " ".join(text), [REFERENCES[key] for key in cited]
