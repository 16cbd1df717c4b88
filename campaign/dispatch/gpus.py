"""How many GPUs a job gets, and which where no batch system hands them out."""

import logging
import os
import re
import subprocess

from campaign.settings import Dispatch
from oracles.errors import SetupError

log = logging.getLogger(__name__)


def with_gpus(dispatch: Dispatch, device: str) -> tuple[Dispatch, list[str]]:
    """The settings for an oracle on this device, and the cards that local jobs share out.

    No two jobs get one card, since GPU4PySCF plans with nearly all of its memory.
    """
    gpus = dispatch.gpus or (1 if device == "gpu" else 0)
    settled = dispatch.model_copy(update={"gpus": gpus})
    if not gpus or dispatch.remote:
        return settled, []
    cards = visible_cards()
    if len(cards) < dispatch.gpus:
        raise SetupError(
            f"[dispatch] gpus is {gpus}, but this machine shows {len(cards)}. "
            "Lower it, or name the cards in CUDA_VISIBLE_DEVICES"
        )
    room = max(len(cards) // gpus, 1)  # without any card, the oracle's first job says what is wrong
    if (dispatch.workers or 0) > room:
        log.warning("the GPUs here have room for %d of the %d workers", room, dispatch.workers)
    return settled.model_copy(update={"workers": min(dispatch.slots, room)}), cards


def visible_cards() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        cards = [name.strip() for name in os.environ["CUDA_VISIBLE_DEVICES"].split(",")]
        return [card for card in cards if card not in ("", "-1")]
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=60).stdout
    except OSError, subprocess.TimeoutExpired:
        return []
    return re.findall(r"^GPU (\d+):", listing, re.MULTILINE)
