"""What a functional's name means in the literature, where PySCF's parser would take it for something else."""

import re
from dataclasses import dataclass

from pyscf.dft import libxc

from oracles.errors import SetupError


@dataclass(frozen=True)
class Functional:
    """A functional as the libraries know it."""

    xc: str  # as PySCF reads it
    d3_name: str  # under which simple-dftd3 lists its damping parameters
    vv10: bool = False  # whether it includes VV10 non-local correlation


# These are not their stem plus D3:
# - ωB97X-D3 was refitted: Lin et al., J. Chem. Theory Comput. 9, 263 (2013), doi:10.1021/ct300715s.
# - The -D3(BJ) ones are the -V functionals with D3 in place of VV10: Najibi and Goerigk, J. Chem. Theory Comput. 14,
#   5725 (2018), doi:10.1021/acs.jctc.8b00842.
# - B97-D3 is Grimme's GGA, not Becke's hybrid.
FITTED_WITH_D3 = {
    ("wb97x", "d3"): Functional("hyb_gga_xc_wb97x_d3", "wb97x"),
    ("wb97x", "d3bj"): Functional("wb97x_v", "wb97x"),
    ("wb97m", "d3bj"): Functional("wb97m_v", "wb97m"),
    ("b97m", "d3bj"): Functional("b97m_v", "b97m"),
    **{(stem, damping): Functional("b97_d", "b97d") for stem in ("b97", "b97d") for damping in ("d3", "d3bj")},
    **{("otpssd", damping): Functional("otpss_d", "otpss") for damping in ("d3", "d3bj")},
}
# libxc holds only a part of these: the rest is a dispersion or basis correction that is not computed here.
# Each comes with the functional that is suggested instead.
INCOMPLETE = {
    "HYB_GGA_XC_WB97X_D": "wb97x-d3",
    "HYB_GGA_XC_WB97X_D3": "wb97x-d3",
    "GGA_XC_B97_D": "b97-d3bj",
    "GGA_XC_B97_3C": "b97-d3bj",
    "MGGA_XC_OTPSS_D": "tpss-d3bj",
    "GGA_XC_OPBE_D": "pbe-d3bj",
    "GGA_XC_OBLYP_D": "blyp-d3bj",
    "GGA_XC_OPWLYP_D": "blyp-d3bj",
    "GGA_X_SSB_D": "pbe-d3bj",
    "GGA_XC_BEEFVDW": "rpbe-d3bj",
    "GGA_X_BEEFVDW": "rpbe-d3bj",
    "MGGA_C_SCAN_RVV10": "scan-d3bj",
    "MGGA_XC_VCML_RVV10": "r2scan-d3bj",
    "HYB_MGGA_X_CF22D": "mn15",
    "HYB_MGGA_XC_COACH": "wb97m-v",
}


def functional_named(name: str, dispersion: str | None) -> Functional:
    """Raises `SetupError` unless all that the name stands for can be computed."""
    stem = re.sub("[-_]", "", name)
    if dispersion and (stem, dispersion) in FITTED_WITH_D3:
        return FITTED_WITH_D3[stem, dispersion]
    if re.search(r"[-_]3c$", name):
        raise SetupError("the composite -3c methods are not available; try r2scan-d3bj/def2-tzvp")
    if re.search(r"-d[234]", name):
        raise SetupError("write dispersion as -d3 (zero damping) or -d3bj; no other kind is available")
    if name == "lda":
        raise SetupError("to PySCF, lda is exchange without correlation; write svwn, or slater for exchange alone")
    # PySCF reads most hyphens as minus signs: the double hybrid pbe0-2 would be PBE0 less libxc's functional 2.
    xc = name if "*" in name else name.replace("-", "_")
    try:
        parts = [number for number, _ in libxc.parse_xc(xc)[1]]
        exact_exchange = libxc.rsh_coeff(xc)  # PySCF refuses here the range separations that it lacks
    except (KeyError, ValueError, IndexError, AssertionError, NotImplementedError) as error:
        raise SetupError(f"PySCF has no functional {name!r}, and no double hybrid is available") from error
    if not parts and not any(exact_exchange):
        raise SetupError(f"{name!r} names no functional")
    for part, instead in INCOMPLETE.items():
        if libxc.XC_CODES[part] in parts:
            raise SetupError(f"{name!r} includes a correction of its own, which is not available; try {instead}")
    if libxc.needs_laplacian(xc):
        raise SetupError(f"{name!r} needs the density's Laplacian, which PySCF's SCF lacks")
    if dispersion and libxc.is_nlc(xc):
        raise SetupError(f"{name!r} has its dispersion in VV10 already; take -{dispersion} off")
    return Functional(xc, name, bool(libxc.is_nlc(xc)))
