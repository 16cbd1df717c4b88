"""Oracles and campaigns leave their caller's process as they found it."""

import json
import subprocess
import sys
from pathlib import Path

# In a process of its own, since any earlier test could have made the change already. The audit hook also sees a change
# that is undone afterwards, which would still reach the caller's other threads.
CALLER = """
import ctypes, json, os, sys
from pathlib import Path

from ase.calculators.emt import EMT
from helpers import campaign
from campaign import Space
from oracles import H2Activation, Properties, Task


def state():
    symbols = ctypes.CDLL(None)  # those that a library which loads later would bind to
    return os.getcwd(), dict(os.environ), [hasattr(symbols, name) for name in ("dgemm_", "openblas_get_config")]


def task(name):
    (work / name).mkdir()
    return Task(space.find(["H", "H", "H", "CO"]), work / name)


work = Path(sys.argv[1])
sets = {"A": {"H": "[H-:1]"}, "B": {"H": "[H-:1]"}, "C": {"CO": "[C-:1]#[O+]"}}
space = Space("Pd", 2, "square-planar", sets, ["A", "B", "A", "C"])
before, changes = state(), []
sys.addaudithook(
    lambda event, arguments: event in ("os.chdir", "os.putenv", "os.unsetenv") and changes.append(f"{event}{arguments}")
)
properties = Properties(["gap"], "xtb")
activation = H2Activation(calculator=lambda atoms: EMT(), max_steps=2, rotamers=False, channel="B-C")
study = campaign(work / "study", space=space, oracle=properties, objective={"maximize": "gap"})
study.run()
found = {
    "properties": properties(task("properties")).status,
    "calls of the calculator": activation(task("activation")).gradient_calls,
    "campaign": study.results().status.tolist(),
}
print(json.dumps(found | {"changes": changes, "same": state() == before}))
"""


def test_no_directory_environment_variable_or_blas_is_changed(tmp_path):
    command = [sys.executable, "-c", CALLER, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert found.pop("calls of the calculator") > 0
    assert found == {"properties": "ok", "campaign": ["ok"], "changes": [], "same": True}
