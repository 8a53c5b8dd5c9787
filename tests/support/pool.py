"""Throwaway pools of real daemons, which listen on loopback alone."""

import re
import signal
import textwrap
from pathlib import Path

from tests.support.accounts import CALLER, UNPRIVILEGED, Account, Site
from tests.support.processes import Process
from tests.support.programs import discard, programs, scratch_folder
from tests.support.shell import Shell, bare_environment
from tests.support.waiting import eventually

LOOPBACK_CONFIG = """\
CONDOR_HOST = 127.0.0.1
COLLECTOR_HOST = 127.0.0.1:0
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = false
"""

FOLDERS_CONFIG = """\
LOCAL_CONFIG_DIR = $(LOCAL_DIR)/config.d
RUN = $(LOCAL_DIR)/run
LOCK = $(LOCAL_DIR)/lock
LOG = $(LOCAL_DIR)/log
SPOOL = $(LOCAL_DIR)/spool
EXECUTE = $(LOCAL_DIR)/execute
SEC_PASSWORD_DIRECTORY = $(LOCAL_DIR)/passwords.d
SEC_TOKEN_SYSTEM_DIRECTORY = $(LOCAL_DIR)/tokens.d
COLLECTOR_ADDRESS_FILE = $(LOG)/.collector_address
"""

# No interval is shortened, so a test times out if anything waits for a timer.
BASE_CONFIG = """\
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
NUM_CPUS = 16
MEMORY = 16384
"""

FAULT = re.compile(r"internal error|runtime error:|Sanitizer")


def static_slots(count: int) -> str:
    """Configuration for that many one-core slots of 1 GB, in place of the partitionable slot."""
    return f"""
        NUM_CPUS = {count}
        SLOT_TYPE_1 = cpus=1, memory=1024
        SLOT_TYPE_1_PARTITIONABLE = false
        NUM_SLOTS_TYPE_1 = {count}
    """


def stop_master(master: Process, number: int = signal.SIGQUIT) -> None:
    """Checks that the signal ends the master with all its descendants, and ends them if not."""
    family = master.family()
    try:
        master.kill(number)
        eventually(lambda: not any(process.is_alive() for process in family))
    except AssertionError as error:
        left = [f"{process.name()} ({process.pid})" for process in family if process.is_alive()]
        raise AssertionError(f"the pool did not stop: {error}; left: {', '.join(left)}") from None
    finally:
        for process in family:
            process.kill()


def faults_in(logs: Path) -> list[str]:
    """The lines in which the daemons' logs confess a fault, each with those that follow it."""
    faults = []
    for path in sorted(logs.glob("*")):
        text = path.read_text(errors="replace") if path.is_file() else ""
        if found := FAULT.search(text):
            start = text.rfind("\n", 0, found.start()) + 1
            faults.append(f"{path.name}: {text[start:start + 4000]}")
    return faults


class Pool:
    """A personal pool in a fresh folder, which runs for the length of a `with` block.

    `admin` is a shell of the account that starts it. The block fails if a daemon logged a fault,
    or if the pool leaves a process behind.
    """

    def __init__(self, config: str = "", account: Account = UNPRIVILEGED,
                 binaries: Path | None = None) -> None:
        self.programs = binaries or programs()
        self.root = scratch_folder("pool")
        self.dir = self.root / "pool"
        self.account = account
        self.admin = Shell(account, self.dir, self.environment(account, self.dir))
        self.admin.write("condor_config",
                         f"LOCAL_DIR = {self.dir}\n{FOLDERS_CONFIG}{LOOPBACK_CONFIG}")
        self.admin.write("config.d/10-test.conf", BASE_CONFIG + textwrap.dedent(config))

    def environment(self, account: Account, home: Path) -> dict[str, str]:
        config = {"CONDOR_CONFIG": str(self.dir / "condor_config")}
        return bare_environment(account, home, self.programs) | config

    def __enter__(self) -> "Pool":
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.stop()
        finally:
            faults = faults_in(self.dir / "log")
            discard(self.root)
            assert not faults, "\n".join(faults)

    def start(self) -> None:
        """Returns once the schedd answers and the collector has a slot."""
        self.admin.out(f"condor_master -pidfile {self.dir}/master.pid")
        eventually(lambda: self.admin.run("condor_status -af Name").stdout
                   and self.admin.run("condor_q").returncode == 0)

    def stop(self, number: int = signal.SIGQUIT) -> None:
        """Signals the master, if it runs, and returns once all its descendants are gone."""
        if (master := self.master()) is not None:
            stop_master(master, number)

    def master(self) -> Process | None:
        try:
            process = Process.find(int((self.dir / "master.pid").read_text()))
        except (OSError, ValueError):
            return None
        return process if process and str(self.dir) in process.read("cmdline") else None

    def processes(self) -> list[Process]:
        """The master and all its descendants, parents first."""
        master = self.master()
        return master.family() if master else []

    def daemon(self, name: str) -> Process | None:
        """The master's child of that name, such as condor_schedd."""
        family = self.processes()
        return next((p for p in family if p.parent == family[0].pid and p.name() == name), None)

    def daemon_pid(self, name: str) -> int:
        if (daemon := self.daemon(name)) is None:
            raise LookupError(f"the master has no child named {name}")
        return daemon.pid

    def log(self, name: str) -> str:
        """A daemon's log so far, such as SchedLog."""
        return (self.dir / "log" / name).read_text(errors="replace")

    def log_tails(self, count: int = 15) -> str:
        paths = sorted((self.dir / "log").glob("*Log*"))
        return "\n".join(f"{path.name}: {line}" for path in paths
                         for line in self.log(path.name).splitlines()[-count:])


class SystemPool(Pool):
    """A pool that root configures and starts, for the ordinary accounts of `site`."""

    def __init__(self, site: Site, config: str = "") -> None:
        assert CALLER.uid == 0
        identity = f"CONDOR_IDS = {site.service.uid}.{site.service.gid}\n"
        super().__init__(identity + textwrap.dedent(config), CALLER)
        self.site = site


class ExecuteHost(Pool):
    """Another master with only a startd, which joins a personal pool under a name of its own."""

    def __init__(self, manager: Pool, name: str, config: str = "") -> None:
        super().__init__(textwrap.dedent(f"""
            DAEMON_LIST = MASTER STARTD
            MASTER_NAME = {name}
            STARTD_NAME = {name}
            COLLECTOR_ADDRESS_FILE = {manager.dir}/log/.collector_address
            SEC_TOKEN_POOL_SIGNING_KEY_FILE = {manager.dir}/passwords.d/POOL
        """) + textwrap.dedent(config))

    def start(self) -> None:
        self.admin.out(f"condor_master -pidfile {self.dir}/master.pid")
