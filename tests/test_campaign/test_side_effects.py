"""A campaign leaves its caller's process as it was."""

import subprocess
import sys

from helpers import with_function

from campaign import Campaign

PROGRAM = """
import ctypes, os, sys
from campaign import Campaign

def state():
    return os.getcwd(), dict(os.environ), hasattr(ctypes.CDLL(None), "dgemm_")

before = state()
campaign = Campaign.open(sys.argv[1])
campaign.run()
campaign.predict(2)
assert campaign.results().status.tolist() == ["ok"] * 3
assert state() == before, set(os.environ.items()) ^ set(before[1].items())
"""


def test_the_directory_the_environment_and_the_blas_stay(tmp_path):
    body = "return len(c.complex.species.numbers)"
    with_function(tmp_path, body, budget="evaluations = 3", more="[loop]\ninitial = 2\nbatch = 1")
    done = subprocess.run([sys.executable, "-c", PROGRAM, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_folder_of_the_user_s_code_is_on_the_path_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for value in range(3):
        Campaign.open(with_function(tmp_path, f"return {value}"))
    assert sys.path.count(str(tmp_path.resolve())) == 1
