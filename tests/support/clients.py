"""Other people's programs: HTCondor's tools and bindings, and workflow tools.

Each is installed on first use, and only ever gets a configuration that names a test's own pool.
"""

import functools
import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path
from typing import Any

import pytest

from tests.support.programs import CHECKOUT
from tests.support.shell import Shell
from tests.support.user import User
from tests.support.waiting import DEADLINE

CACHE = Path("/var/cache") if os.geteuid() == 0 else Path.home() / ".cache"
ENVIRONMENTS = {
    "bindings": ["python=3.11", "python-htcondor=25.7.2"],
    "tools": ["htcondor-utils=25.7.2"],
    "workflows": ["python=3.11", "dask-jobqueue=0.9.0", "parsl=2026.4.20", "pycondor=0.6.1"],
}

PRELUDE = f"""\
import json, sys, time
import classad2, htcondor2
from htcondor2 import AdType, Collector, DaemonType, JobAction, Schedd, Submit

def eventually(probe):
    end = time.monotonic() + {DEADLINE}
    while not (value := probe()):
        assert time.monotonic() < end, "still not true"
        time.sleep(0.02)
    return value

def give(value):
    print(json.dumps(value))
"""


@functools.cache
def conda(name: str) -> Path:
    """The folder of that environment's programs."""
    if shutil.which("micromamba") is None:
        pytest.skip(f"the {name} come from conda-forge, and micromamba is not installed")
    folder = CACHE / "kuntur-clients" / name
    script = Path(__file__).with_name("install-clients.sh")
    subprocess.run([str(script), str(folder), *ENVIRONMENTS[name]], check=True)
    return folder / "bin"


@functools.cache
def debian_tools() -> Path:
    """The folder of HTCondor 23.9's programs, which the benchmark has too."""
    root = Path(os.environ.get("HTCONDOR_ROOT") or CACHE / "kuntur-bench-htcondor").resolve()
    subprocess.run([CHECKOUT / "tests" / "bench" / "unpack-htcondor.sh", root], check=True)
    return root / "bin"


class Visitor(Shell):
    """A user of a pool, with its configuration, whose Python and `tools` are HTCondor's."""

    def __init__(self, user: User, tools: Path | None = None) -> None:
        path = f"{tools}:{user.env['PATH']}" if tools else user.env["PATH"]
        super().__init__(user.account, user.dir, user.env | {"PATH": path})

    def python(self, script: str) -> Any:
        """Runs a script with the bindings. Returns what it passes to `give`."""
        said = self.out([str(conda("bindings") / "python"), "-"],
                        PRELUDE + textwrap.dedent(script))
        return json.loads(said.splitlines()[-1]) if said.strip() else None
