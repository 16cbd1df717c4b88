"""A new user's first barrier, in a fresh environment outside the checkout: from a wheel, and from a git URL."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import CAMPAIGNS, run

ROOT = CAMPAIGNS.parent.resolve()


def first_barrier(requirement: Callable[[Path], str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, began = Path(name), time.time()

        def call(*line: object) -> str:
            return subprocess.check_output([*map(str, line)], cwd=folder, env={"PATH": "/usr/bin:/bin"}, text=True)

        subprocess.check_call([sys.executable, "-m", "venv", folder / "new"])
        subprocess.check_call([folder / "new/bin/pip", "install", "--quiet", requirement(folder)])
        print(f"installed in {time.time() - began:.0f} s", flush=True)
        call("new/bin/campaign", "init", "mine")
        (toml := folder / "mine/campaign.toml").write_text(toml.read_text().replace("= 14", "= 1"))
        print(call("new/bin/campaign", "run", "mine"))
        call("new/bin/campaign", "report", "mine")
        assert ",ok," in call("new/bin/campaign", "results", "mine")


def wheel() -> None:
    def built(folder: Path) -> str:
        subprocess.check_call(["git", "clone", "--quiet", ROOT, folder / "source"])
        subprocess.check_call([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "./source"], cwd=folder)
        return str(next(folder.glob("*.whl")))

    first_barrier(built)


def git() -> None:
    first_barrier(lambda folder: f"vaska-campaign @ git+file://localhost{ROOT}")


if __name__ == "__main__":
    run(wheel, git)
