"""`make install` in a copy of the build files, with a PATH of our own and pip kept off the network."""

import os
import shutil
import subprocess
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RELEASE = (ROOT / ".python-version").read_text().strip()
REAL = Path(sysconfig.get_config_var("BINDIR")) / f"python{RELEASE}"
TOOLS = ["bash", "cat", "cmp", "cp", "cut", "date", "dirname", "grep", "head", "make", "mktemp", "mv", "rm"]

pytestmark = pytest.mark.skipif(not REAL.exists(), reason=f"the tests do not run on Python {RELEASE}")


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def posing_as(path, minor):
    """A Python that runs `-c` as if it were another release, and can do nothing else."""
    pose = (
        "import collections, sys; Version = collections.namedtuple('V', 'major minor micro releaselevel');"
        f"sys.version_info, sys.executable = Version(3, {minor}, 0, 'final'), '{path}'; exec(sys.argv.pop(1))"
    )
    return program(path, f'[ "$1" = -c ] && shift && exec {REAL} -c "{pose}" "$@"')


def wheel(folder, name, version, *needs, files=()):
    info = f"{name}-{version}.dist-info"
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        head = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        archive.writestr(f"{info}/METADATA", "\n".join([*head, *(f"Requires-Dist: {need}" for need in needs)]))
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
        for path, text in files:
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, text)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "a clone"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    for name in ("Makefile", ".python-version"):
        shutil.copy(ROOT / name, folder)
    (tmp_path / "bin").mkdir()
    for tool in TOOLS:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    posing_as(tmp_path / "bin/python3", 15)
    return folder


def call(clone, *command, **variables):
    home = clone.parent
    environment = {
        "PATH": f"{home}/shims:{home}/bin",
        "HOME": str(home),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(home / "wheels"),
        "PIP_NO_COMPILE": "1",
    }
    return subprocess.run(command, cwd=clone, env=environment | variables, capture_output=True, text=True)


def test_a_failing_shim_and_other_releases_are_passed_over(clone):
    program(clone.parent / f"shims/python{RELEASE}", "echo 'pyenv: command not found' >&2; exit 127")
    posing_as(clone / ".venv/bin/python", 11)
    (wanted := clone.parent / f"bin/python{RELEASE}").symlink_to(REAL)
    found = call(clone, "scripts/find-python")
    assert (found.stdout, found.stderr) == (f"{wanted}\n", "")


def test_a_named_python_is_used_only_if_it_is_the_right_release(clone):
    (wanted := clone.parent / f"bin/python{RELEASE}").symlink_to(REAL)
    assert call(clone, "scripts/find-python", PYTHON=str(REAL)).stdout == f"{REAL}\n"
    posing_as(clone.parent / "bin/python3.11", 11)
    found = call(clone, "scripts/find-python", PYTHON="python3.11")
    assert found.stdout == f"{wanted}\n"
    assert f"PYTHON=python3.11 is not a working Python {RELEASE}" in found.stderr


def test_uv_is_installed_with_pip_and_fetches_a_python(clone):
    program(clone.parent / "shims/python3", "exit 127")
    program(clone.parent / "bin/python3", f'[ "$1" = -m ] && exec {REAL} "$@"')
    fetched = clone.parent / "fetched"
    uv = f'#!/bin/sh\ncase $2 in install) : > "{fetched}";; find) [ -e "{fetched}" ] && echo {REAL};; esac\n'
    wheel(clone.parent / "wheels", "uv", "1", files=[("uv-1.data/scripts/uv", uv)])
    assert call(clone, "scripts/find-python").stdout == f"{REAL}\n"


@pytest.mark.parametrize("named", [[], ["PYTHON=python3.11"]])
def test_without_the_right_python_make_stops_with_one_line(clone, named):
    posing_as(clone.parent / "bin/python3.11", 11)
    program(clone.parent / "bin/uv", '[ "$1" = --version ] || { echo "error: no network" >&2; exit 2; }')
    made = call(clone, "make", "quickstart", *named)
    (line,) = (made.stdout + made.stderr).splitlines()
    assert made.returncode and f"Install Python {RELEASE}" in line
    assert not (clone / ".venv").exists()


def test_a_stale_environment_is_set_aside_and_torch_suits_the_machine(clone):
    def torch_after_install(bound):
        (clone / "pyproject.toml").write_text(
            f'# "torch>={bound}"\n[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        )
        made = call(clone, "make", "install")
        assert made.returncode == 0, made.stderr
        (installed,) = clone.glob(f".venv/lib/python{RELEASE}/site-packages/torch-*")
        return installed.stem

    wheel(clone, "project", "1", "torch")
    (clone / "backend.py").write_text(
        "import pathlib, shutil\n"
        "def build_editable(folder, *rest, **options):\n"
        "    return pathlib.Path(shutil.copy('project-1-py3-none-any.whl', folder)).name\n"
    )
    for version in ("2.16.0+cpu", "2.16.0", "2.17.0"):
        wheel(clone.parent / "wheels", "torch", version)
    (clone.parent / f"bin/python{RELEASE}").symlink_to(REAL)
    posing_as(clone / ".venv/bin/python", 11)
    (clone / ".venv/installed").touch()

    assert torch_after_install("2.16") == "torch-2.16.0+cpu"
    assert len(list(clone.glob(".venv.*/installed"))) == 1
    assert call(clone, "make", "install").stderr == ""
    assert torch_after_install("2.17") == "torch-2.17.0"  # the CPU build is too old
