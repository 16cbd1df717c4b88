import os

os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))

import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def example(tmp_path):
    """A copy of the campaign that ships with its results."""
    return Path(shutil.copytree(Path(__file__).parent.parent / "campaigns/vaska-small", tmp_path / "example"))


@pytest.fixture
def reference():
    if "REFERENCE_DATA" not in os.environ:
        pytest.skip("REFERENCE_DATA does not name the folder of published data")
    return Path(os.environ["REFERENCE_DATA"]) / "vaska"
