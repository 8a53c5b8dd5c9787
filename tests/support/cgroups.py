"""A cgroup for a pool, beneath the tests' own, such as a service manager would delegate."""

import functools
import os
import shlex
import tempfile
from pathlib import Path

from tests.support.accounts import Site
from tests.support.pool import Pool, SystemPool
from tests.support.waiting import eventually

MOUNT = Path("/sys/fs/cgroup")
IS_PURE_V2 = (MOUNT / "cgroup.controllers").exists()


def paths_in(listing: str) -> dict[str, Path]:
    """The folders that a /proc/PID/cgroup names, by v1 controller; "" is the unified one."""
    found = {}
    for line in listing.splitlines():
        _, controllers, path = line.split(":", 2)
        for name in controllers.split(","):
            found[name] = MOUNT / (name or ("" if IS_PURE_V2 else "unified")) / path.lstrip("/")
    return found


def own_cgroups() -> dict[str, Path]:
    return paths_in(Path("/proc/self/cgroup").read_text())


def files_of_a_child(controller: str) -> set[str]:
    """None if the tests may not make a cgroup in that hierarchy."""
    try:
        child = tempfile.mkdtemp(prefix="kuntur-probe-", dir=own_cgroups()[controller])
    except (KeyError, OSError):
        return set()
    names = set(os.listdir(child))
    os.rmdir(child)
    return names


@functools.cache
def has_cgroups() -> bool:
    """True if a pool can have cgroups with a memory controller."""
    unified = files_of_a_child("")
    has_memory = "memory.max" in unified or bool(files_of_a_child("memory"))
    return "cgroup.kill" in unified and has_memory


class Delegated(Pool):
    """Its master starts in `cgroup`. The block fails if the pool leaves a job's cgroup there."""

    cgroup: Path

    def __enter__(self) -> Pool:
        self.cgroup = Path(tempfile.mkdtemp(prefix="kuntur-test-", dir=own_cgroups()[""]))
        self.cgroup.chmod(0o755)
        return super().__enter__()

    def start(self) -> None:
        leaf = self.cgroup / "kuntur-daemons"
        entry = shlex.quote(str((leaf if leaf.exists() else self.cgroup) / "cgroup.procs"))
        self.admin.out(["sh", "-c", f'echo $$ > {entry} && exec condor_master -pidfile "$0"',
                        f"{self.dir}/master.pid"])
        eventually(lambda: self.admin.run("condor_status -af Name").stdout
                   and self.admin.run("condor_q").returncode == 0)

    def __exit__(self, *details: object) -> None:
        try:
            super().__exit__(*details)
        finally:
            left = [Path(folder) for folder, _, _ in os.walk(self.cgroup, topdown=False)]
            eventually(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text())
            for folder in left:
                folder.rmdir()
        assert {folder.name for folder in left} <= {self.cgroup.name, "kuntur-daemons"}


class DelegatedSystemPool(Delegated, SystemPool):
    def __init__(self, site: Site, config: str = "") -> None:
        SystemPool.__init__(self, site, config)
