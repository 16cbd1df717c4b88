"""The channels of a candidate, each with the H-H distance to start it from, the likeliest to be lowest first."""

from collections.abc import Sequence
from dataclasses import dataclass

from oracles.molecules.complex import Complex
from oracles.reactions.h2_activation.adduct import Adduct
from oracles.reactions.h2_activation.channels import AXES, channel_names
from oracles.reactions.h2_activation.structures import StoredTs, usual_d_hh
from oracles.task import LOWEST, Candidate, Hint, channel_named

# In Å. A start outside this range tends to slide off the saddle, to free H2 or to the dihydride.
D_HH = Hint(default=0.93, low=0.8, high=1.1, matters=0.04)
EARLY = 0.85  # Å. Where no acceptor bends away from H2, the top comes sooner


@dataclass(frozen=True)
class Guess:
    """Where the search of one channel starts."""

    channel: str
    adduct: Adduct  # of the canonical complex
    d_hh: float  # Å


def guesses(candidate: Candidate, channel: str, predicted: float, related: Sequence[StoredTs] = ()) -> list[Guess]:
    """For the `channel` named, or for each distinct one.

    The H-H distance was `predicted` from the channels that counted in other complexes. So it goes to the channel
    whose relatives come nearest to it, and the other starts as its own relatives ended.
    """
    adducts = _adducts(candidate, channel)
    usual = {name: _usual(adduct, related) for name, adduct in adducts.items()}
    if predicted == D_HH.default:  # there is no model yet
        return [Guess(name, adduct, usual[name]) for name, adduct in adducts.items()]
    likeliest, *others = sorted(adducts, key=lambda name: abs(usual[name] - predicted))
    first = Guess(likeliest, adducts[likeliest], predicted)
    return [first, *(Guess(name, adducts[name], usual[name]) for name in others)]


def _adducts(candidate: Candidate, channel: str) -> dict[str, Adduct]:
    """By the channel's name. The canonical complex may be turned, so its axes are matched by their ligands."""
    assert isinstance(candidate.complex, Complex)
    names = channel_names(candidate.sites)
    wanted = channel_named(channel, names, "channel")
    pairs = {
        name: {candidate.complex.ligands[site] for site in axis}
        for name, axis in zip(names, AXES, strict=True)
        if wanted in (LOWEST, name)
    }
    found = {}
    for adduct in Adduct.of(candidate.complex.canonical()):
        bent = {adduct.complex.ligands[site] for site in adduct.bent}
        if matching := [name for name, pair in pairs.items() if pair == bent]:
            found[matching[0]] = adduct
    return found


def _usual(adduct: Adduct, related: Sequence[StoredTs]) -> float:
    """The H-H distance in Å to start from, without a prediction."""
    d_hh = usual_d_hh(adduct, related)
    if d_hh is not None:
        return min(max(d_hh, D_HH.low), D_HH.high)
    return D_HH.default if any(adduct.complex.ligands[site].binds_end_on for site in adduct.bent) else EARLY
