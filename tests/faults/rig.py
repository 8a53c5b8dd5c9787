"""A pool of the daemons with crash points, and a user who puts up with what befalls it."""

import atexit
import functools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from tests.support.pool import Pool
from tests.support.processes import Process
from tests.support.programs import BUILT, copy_programs, discard, programs, scratch_folder
from tests.support.user import User
from tests.support.waiting import DEADLINE, eventually

Result = TypeVar("Result")

FAULTY = BUILT.parent / "faults" / "bin"

CONFIG = """\
NUM_CPUS = 1
MASTER_BACKOFF_CONSTANT = 0
MASTER_BACKOFF_FACTOR = 0
"""


class Plan(NamedTuple):
    """The fault that befalls whoever is the `turn`-th to reach a point; see points.c."""

    fault: str
    turn: int
    point: str

    def __str__(self) -> str:
        return f"{self.fault} {self.turn} {self.point}"

    @property
    def role(self) -> str:
        return self.point.split()[0]

    @property
    def step(self) -> str:
        return self.point.split()[1]


@functools.cache
def faulty_programs() -> Path:
    """The usual commands, beside the daemons with crash points."""
    folder = scratch_folder("bin")
    atexit.register(discard, folder)
    copy_programs(FAULTY, folder)
    for program in programs().iterdir():
        if not (folder / program.name).exists():
            os.link(program, folder / program.name)
    return folder


def kill_at_once(master: Process | None) -> None:
    """All are stopped first, so that none sees another die, or forks one that is missed."""
    family = master.family() if master else []
    stopped = 0
    while stopped < len(family):
        for process in family[stopped:]:
            process.kill(signal.SIGSTOP)
        stopped = len(family)
        family += [process for process in family[0].family() if process not in family]
    for process in family:
        process.kill()
    eventually(lambda: not any(process.is_alive() for process in family))


class Rig(Pool):
    """It is started by the first wait, and again by any wait that finds it dead.

    Power cuts take the pool's folder and the user's, and spare `controls` and the daemons' logs.
    """

    def __init__(self, config: str = "", seed: int = 0) -> None:
        super().__init__(CONFIG + config, binaries=faulty_programs())
        self.seed = seed
        self.user = User(self)
        self.user.dir = self.user.dir.rename(self.root / "work")  # the name is part of points
        self.user.env["HOME"] = str(self.user.dir)
        self.controls = self.account.own(Path(tempfile.mkdtemp(prefix="kuntur-", dir="/dev/shm")))
        (self.root / "faults").symlink_to(self.controls)
        self.admin.mkdir(self.controls / "records")
        self.launcher: subprocess.Popen[str] | None = None
        self.mortal: subprocess.Popen[str] | None = None  # a command with crash points
        self.settle()

    def power(self, order: int | str) -> None:
        self.admin.out(["power", str(self.controls / "records"), str(order), str(self.dir),
                        str(self.user.dir)])

    def settle(self) -> None:
        """Makes what the user has written durable. It is for before the start."""
        self.power("settle")

    # Faults

    def arm(self, plan: Plan | None) -> None:
        """Forgets the points passed so far."""
        (self.controls / "trace").unlink(missing_ok=True)
        self.set_control("plan", str(plan or ""))

    def set_control(self, name: str, text: str) -> None:
        self.admin.write(self.controls / "draft", text).rename(self.controls / name)

    def trace(self) -> list[str]:
        return self.admin.lines(self.controls / "trace")

    def has_struck(self) -> bool:
        return (self.controls / "struck").exists()

    def is_dark(self) -> bool:
        return (self.controls / "dark").exists()

    def cut_power(self) -> None:
        self.set_control("dark", "")
        self.stop()
        if self.mortal:
            self.mortal.kill()
            self.mortal.wait()
        logs, kept_logs = self.dir / "log", self.root / "log"
        self.admin.mkdir(logs).rename(kept_logs)
        self.power(self.seed)
        shutil.rmtree(logs, ignore_errors=True)
        kept_logs.rename(logs)
        (self.controls / "dark").unlink()

    # Carrying on

    def master(self) -> Process | None:
        is_running = self.launcher is not None and self.launcher.poll() is None
        return Process.find(self.launcher.pid) if self.launcher and is_running else None

    def tend(self) -> None:
        if self.is_dark():
            self.cut_power()
        if self.launcher is None or self.launcher.poll() is not None:
            if self.launcher:
                self.launcher.communicate()
            self.launcher = self.admin.start("condor_master -f")

    def until(self, probe: Callable[[], Result]) -> Result:
        __tracebackhide__ = True

        def tended() -> Result:
            self.tend()
            return probe()

        return eventually(tended)

    def attempt(self, command: str) -> subprocess.CompletedProcess[str]:
        """Runs a command of the user's, which may fail."""
        end = time.monotonic() + DEADLINE
        with self.user.start(command) as process:
            self.mortal = process if (FAULTY / command.split()[0]).exists() else None
            try:
                while time.monotonic() < end:
                    self.tend()
                    try:
                        output = process.communicate(timeout=0.05)
                        return subprocess.CompletedProcess(command, process.returncode, *output)
                    except subprocess.TimeoutExpired:
                        continue
            finally:
                process.kill()
        raise AssertionError(f"{command} hangs")

    def insist(self, command: str) -> str:
        """Repeats a command until it succeeds, and returns its output."""
        def succeeds() -> list[str]:
            done = self.attempt(command)
            return [done.stdout] if done.returncode == 0 else []

        return self.until(succeeds)[0]

    def start(self) -> None:
        self.until(lambda: (self.dir / "run" / "schedd.sock").exists())
        self.until(lambda: self.insist("condor_status -af Name"))

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            super().__exit__()
        finally:
            discard(self.controls)

    def stop(self, number: int = signal.SIGKILL) -> None:
        kill_at_once(self.master())
        if self.launcher:
            self.launcher.communicate()
            self.launcher = None
