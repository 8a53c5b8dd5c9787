"""Processes as /proc shows them, told apart from any later ones with the same id."""

import contextlib
import os
import re
import signal
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

TICKS = os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Process:
    pid: int
    started: float  # seconds after boot
    parent: int = field(compare=False)
    cpu: float = field(compare=False)  # its own seconds and those of the children it has reaped

    @staticmethod
    def find(pid: int) -> "Process | None":
        """None if it has exited, reaped or not."""
        try:
            stat = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            cpu = sum(map(int, stat[11:15])) / TICKS
            process = Process(pid, int(stat[19]) / TICKS, int(stat[1]), cpu)
        except (OSError, IndexError):
            return None
        return None if stat[0] in b"ZX" else process

    def is_alive(self) -> bool:
        return Process.find(self.pid) == self

    def read(self, entry: str) -> str:
        try:
            return Path(f"/proc/{self.pid}/{entry}").read_text(errors="replace")
        except OSError:
            return ""

    def name(self) -> str:
        return os.path.basename(re.split("[\0 ]", self.read("cmdline"))[0])

    def status(self, name: str) -> list[str]:
        """The words of a line of its status file, such as Uid or Groups."""
        found = re.search(rf"^{name}:(.*)", self.read("status"), re.MULTILINE)
        return found[1].split() if found else []

    def kill(self, number: int = signal.SIGKILL) -> None:
        if self.is_alive():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def family(self) -> list["Process"]:
        """Itself and all its descendants, parents first."""
        children = defaultdict(list)
        for process in all_processes():
            children[process.parent].append(process)
        family = [self]
        for member in family:
            family.extend(children[member.pid])
        return family


def all_processes() -> list[Process]:
    found = (Process.find(int(entry)) for entry in os.listdir("/proc") if entry.isdigit())
    return [process for process in found if process is not None]
