"""Driving a pool through its commands, with as little as possible added to what is timed."""

import contextlib
import os
import random
import re
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from tests.bench.subjects import Subject
from tests.support.accounts import CALLER, UNPRIVILEGED
from tests.support.pool import Pool
from tests.support.processes import Process
from tests.support.user import Ev, User

TROUBLE = {2: "executable error", 4: "eviction", 7: "shadow exception", 9: "abort", 12: "hold"}

FOLDERS = ("log", "spool", "execute", "lock", "run", "passwords.d", "tokens.d")

now = time.perf_counter
JOB = "transfer_executable = false\nrequest_cpus = 1\nrequest_memory = 16\nrequest_disk = 1024\n"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str  # more is better for a rate ("…/s"), less for everything else
    n: int
    limit: float | None = None


def lines(count: int) -> Callable[[str], bool]:
    return lambda text: len(text.splitlines()) == count


class Failure(Exception):
    """A case could not finish, or its work did not happen."""


def check(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def poll(done: Callable[[], object], error: float = 0.02) -> float:
    """Returns the time when done() held, late by at most that fraction of the wait or 0.2 ms."""
    start = now()
    while not done():
        time.sleep(max(0.0002, (now() - start) * error))
    return now()


def pss_kib(process: Process) -> int:
    found = re.search(r"^Pss:\s+(\d+)", process.read("smaps_rollup"), re.MULTILINE)
    return int(found[1]) if found else 0


class UserLog:
    """Follows a job event log and notes when each event was first seen."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.seen: dict[int, list[float]] = defaultdict(list)
        self.finished: set[bytes] = set()

    def wait(self, code: int, count: int = 1) -> float:
        """The time of the count-th event with this code. A job that goes wrong fails the case."""
        poll(lambda: len(self.read()[code]) >= count, error=0.002)
        return self.seen[code][count - 1]

    def read(self) -> dict[int, list[float]]:
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            file.seek(self.offset)
            *events, _unfinished = file.read().split(b"\n...\n")
            moment = now()
            for event in events:
                self.offset += len(event) + len(b"\n...\n")
                code, job = int(event[:3]), event.split()[1]
                if code in TROUBLE:
                    raise Failure(f"{TROUBLE[code]}: {' '.join(event.decode().split())[:200]}")
                if code == Ev.TERMINATED:
                    check(b"(return value 0)" in event, f"job {job.decode()} did not exit with 0")
                    check(job not in self.finished, f"job {job.decode()} terminated twice")
                    self.finished.add(job)
                self.seen[code].append(moment)
        return self.seen


class TimedPool(Pool):
    """One pool, and a folder to submit from."""

    def __init__(self, subject: Subject, config: str) -> None:
        site = subject.site
        super().__init__(subject.config + config, CALLER if site else UNPRIVILEGED,
                         subject.programs)
        for name in () if site else FOLDERS:
            self.admin.mkdir(name)  # HTCondor makes none of them
        self.subject = subject
        self.user = User(self, site.bob if site else None)
        self.commands: list[subprocess.Popen[bytes]] = []

    def end_commands(self) -> None:
        for command in self.commands:
            command.kill()
            command.wait()

    def write(self, name: str, text: str) -> str:
        self.user.write(name, text.encode())
        return name

    def user_log(self, name: str) -> UserLog:
        return UserLog(self.user.dir / name)

    @contextlib.contextmanager
    def as_user(self) -> Iterator[None]:
        """Popen's own way to change identity costs a full fork, which takes milliseconds."""
        uid, gid = os.geteuid(), os.getegid()
        try:
            if uid == 0:
                os.setresgid(self.user.account.gid, self.user.account.gid, gid)
                os.setresuid(self.user.account.uid, self.user.account.uid, uid)
            yield
        finally:
            os.setresuid(uid, uid, uid)
            os.setresgid(gid, gid, gid)

    def spawn(self, *argv: str,
              output: IO[str] | int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        program = shutil.which(argv[0], path=self.user.env["PATH"])
        check(program, f"{argv[0]} not found")
        self.commands = [command for command in self.commands if command.returncode is None]
        with (self.user.dir / "stderr").open("a") as errors, self.as_user():
            self.commands.append(subprocess.Popen(
                argv, executable=program, cwd=self.user.dir, env=self.user.env,
                stdin=subprocess.DEVNULL, stdout=output, stderr=errors))
        return self.commands[-1]

    def finish(self, command: subprocess.Popen[bytes]) -> None:
        if command.wait() != 0:
            errors = " ".join((self.user.dir / "stderr").read_text(errors="replace").split())
            raise Failure(f"{command.args!r} exited with {command.returncode}: {errors[-300:]}")

    def timed(self, *argv: str, may_fail: bool = False) -> tuple[float, str | None]:
        """Returns a command's seconds and its output, which is None if it failed and may."""
        with open(os.memfd_create("output"), "w+") as output:
            start = now()
            command = self.spawn(*argv, output=output)
            status = command.wait()
            seconds = now() - start
            if status != 0 and may_fail:
                return seconds, None
            self.finish(command)
            output.seek(0)
            return seconds, output.read()

    def run(self, *argv: str) -> str:
        return self.timed(*argv)[1] or ""

    def ask(self, *argv: str) -> str | None:
        """Runs a query that a busy or restarting daemon may leave unanswered."""
        return self.timed(*argv, may_fail=True)[1]

    def median_ms(self, repeats: int, valid: Callable[[str], object], *argv: str) -> float:
        samples = []
        for _ in range(repeats):
            seconds, text = self.timed(*argv)
            check(valid(text or ""),
                  f"wrong answer from {' '.join(argv)}: {(text or '')[:200]!r}")
            samples.append(seconds)
        return 1000 * statistics.median(samples)

    def queued(self) -> int | None:
        found = re.search(r"(\d+) jobs?;", self.ask("condor_q", "-totals") or "")
        return int(found[1]) if found else None

    def await_empty_queue(self) -> float:
        return poll(lambda: self.ask("condor_q", "-limit", "1", "-af", "ClusterId") == "")

    def rest(self) -> None:
        time.sleep(self.subject.rest + random.random())  # out of step with any one-second timer

    def required_daemon(self, name: str) -> Process:
        if (daemon := self.daemon(name)) is None:
            raise Failure(f"the master has no child named {name}")
        return daemon

    def cpu_seconds(self) -> float:
        return sum(process.cpu for process in self.processes())
