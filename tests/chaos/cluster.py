"""A pool of six hosts in namespaces, with the handles by which faults take hold of it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.accounts import unshare_mounts
from tests.support.cgroups import own_cgroups
from tests.support.network import Host, Network
from tests.support.processes import Process
from tests.support.programs import BUILT
from tests.support.waiting import eventually

MANAGER = "manager"
ACCESS_POINTS = ["access1", "access2"]
NODES = ["node1", "node2", "node3"]
HOSTS = [MANAGER, *ACCESS_POINTS, *NODES]
USERS = {"ana": 47101, "ben": 47102, "cleo": 47103}

# Each host's /var/lib (its spool, logs and sandboxes) and its /home are disks of their own.
DISKS = ["lib", "home"]
DISK_SIZE = "4g"
# The one folder that all hosts share, and that no fault touches.
COMMONS = "/mnt"
JOB = f"{COMMONS}/chaos_job"
LEDGER = f"{COMMONS}/ledger"
IMAGE = f"{COMMONS}/image"  # empty, since the job is static

# The processes that a host has while it has no work.
RESIDENTS = {"master", "router", "collector", "negotiator", "schedd", "startd", "shadow parent",
             "starter parent"}
SPARES = {"shadow spare", "starter spare"}
CUT_SHORT = {"condor_collecto": "collector", "condor_negotiat": "negotiator"}  # by the kernel

# Only the waits that grow after repeated failures are cut short, and no timer of the usual work.
CONFIG = """
FILESYSTEM_DOMAIN = chaos
SINGULARITY =
MASTER_RECOVER_FACTOR = 1
MASTER_BACKOFF_CEILING = 1
SET_ASIDE_TIME = 2
SET_ASIDE_MAX_TIME = 2
"""


@dataclass(frozen=True)
class Member:
    host: str
    role: str  # such as "schedd", "shadow parent", "keeper" or "chaos_job"
    process: Process


def mount(*words: str | Path) -> None:
    subprocess.run(["mount", *words], check=True, capture_output=True)


def network_of(pid: int | str) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return None


class Cluster:
    """It runs for the length of a `with` block, which only root can enter."""

    def __init__(self, slots_per_node: int, config: str = "") -> None:
        self.slots = slots_per_node * len(NODES)
        self.network = Network(HOSTS)
        self.hosts = self.network.hosts
        self.commons = self.network.root / "commons"
        self.ledger = self.commons / Path(LEDGER).name
        self.config = f"""{CONFIG}
            NUM_CPUS = {slots_per_node}
            MEMORY = {1024 * slots_per_node}
            SEATS_LIMIT = {self.slots}
            {config}"""

    def __enter__(self) -> "Cluster":
        unshare_mounts()
        with ExitStack() as stack:
            stack.enter_context(self.network)
            self.make_disk(self.commons)
            shutil.copy(BUILT.parent / "tests" / "chaos_job", self.commons / Path(JOB).name)
            (self.commons / Path(JOB).name).chmod(0o755)
            (self.commons / Path(IMAGE).name).mkdir()
            self.ledger.touch()
            self.ledger.chmod(0o666)
            for name in HOSTS:
                self.add_host(name)
            stack.callback(self.stop)
            self.form_pool()
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    def make_disk(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        mount("-t", "tmpfs", "-o", f"size={DISK_SIZE},mode=755", "none", folder)
        self.network.stack.callback(lambda: subprocess.check_call(["umount", "--lazy", folder]))

    def add_host(self, name: str) -> None:
        for disk in DISKS:
            self.make_disk(self.network.root / name / disk)
        host = self.network.add(name, USERS)
        (host.dir / "etc/condor/config.d/20-chaos.conf").write_text(
            f"BASE_CGROUP = {self.network.root.name}-{name}\n{self.config}\n")
        host.out(f"mount --bind {self.commons} {COMMONS}")

    def form_pool(self) -> None:
        manager = self.hosts[MANAGER]
        manager.out("echo 'use ROLE : CentralManager' > /etc/condor/config.d/10-role.conf")
        manager.out("systemctl enable --now condor")
        for role, names in (("access", ACCESS_POINTS), ("execute", NODES)):
            token = manager.out(f"condor_token_create -join {role}").strip()
            for name in names:
                self.hosts[name].out(f"echo {token} | condor_join; systemctl enable --now condor")
        eventually(lambda: manager.out("condor_status -af HasContainer").split()
                   == ["true"] * len(NODES))

    def stop(self) -> None:
        """Nothing stays, whatever state a fault or an interrupt has left."""
        try:
            for host in self.hosts.values():
                host.stop_daemons()
        finally:
            for name in self.hosts:
                self.kill_all(name)
            for folder in [*self.cgroups("*/*"), *self.cgroups("*")]:
                folder.rmdir()

    def run(self, host: str, script: str, user: str = "root") -> subprocess.CompletedProcess[str]:
        return self.network.shell.run(self.hosts[host].words(script, user))

    def start_master(self, name: str) -> None:
        """Tries until it is up, as a service manager would."""
        eventually(lambda: self.run(name, "systemctl enable --now condor").returncode == 0,
                   timeout=300)

    def forget_master(self, name: str) -> None:
        """Its id may soon be another process's."""
        (self.hosts[name].dir / "root" / "master.pid").unlink(missing_ok=True)

    def members(self) -> list[Member]:
        """Every process on the hosts, and no other of this machine."""
        names = {network_of(host.holder.pid): name for name, host in self.hosts.items()}
        names.pop(None, None)  # a holder that is gone, like any process that cannot be looked into
        holders = {host.holder.pid for host in self.hosts.values()}
        found = {}
        for entry in os.listdir("/proc"):
            name = names.get(network_of(entry)) if entry.isdigit() else None
            if name and int(entry) not in holders and (process := Process.find(int(entry))):
                found[process.pid] = name, process.read("comm").strip(), process
        members = []
        for name, program, process in found.values():
            role = CUT_SHORT.get(program, program).removeprefix("condor_")
            parent = found.get(process.parent, ("", ""))[1]
            if (role, parent) in (("shadow", "condor_schedd"), ("starter", "condor_startd")):
                role += " parent"
            elif role == "spare":
                role = process.name().removeprefix("condor_") + " spare"
            members.append(Member(name, role, process))
        return members

    def kill_all(self, name: str) -> None:
        def is_done() -> bool:
            victims = [member for member in self.members() if member.host == name]
            for victim in victims:
                victim.process.kill()
            return not victims

        eventually(is_done)
        self.forget_master(name)

    def cgroups(self, pattern: str) -> list[Path]:
        """With "*" each host's base, and with "*/*" those of its runs."""
        own = own_cgroups()
        places = {own[name] for name in ("", "memory", "cpu") if name in own}
        return [path for place in places
                for path in place.glob(f"{self.network.root.name}-{pattern}") if path.is_dir()]

    def local_dir(self, name: str) -> Path:
        return self.hosts[name].dir / "lib" / "condor"

    @contextmanager
    def full_disk(self, host: Host, disk: str) -> Iterator[None]:
        """The disk shrinks to little more than it holds, and a file takes the rest."""
        folder = host.dir / disk
        spare = 4 << 20
        mount("-o", f"remount,size={shutil.disk_usage(folder).used + 8 * spare}", folder)
        try:
            with open(folder / "filler", "wb", buffering=0) as filler:
                for size in (spare, 1 << 16, 1 << 12):
                    try:
                        while True:
                            os.posix_fallocate(filler.fileno(), filler.seek(0, os.SEEK_END), size)
                    except OSError:
                        continue
            yield
        finally:
            (folder / "filler").unlink()
            mount("-o", f"remount,size={DISK_SIZE}", folder)
