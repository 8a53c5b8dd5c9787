"""The table of docs/limits.md, and the trials that hold the programs to it."""

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pytest

from tests.support.programs import BUILT, CHECKOUT
from tests.support.shell import Command, Shell, words_of

UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
PAGE = (CHECKOUT / "docs" / "limits.md").read_text().split("\n## ")[0]
ROWS = dict(re.findall(r"^\|[^|]*\| (.*?) \| (.*?) \|", PAGE, re.MULTILINE)[1:])
IS_SANITIZED = b"__asan_init" in (BUILT / "classad_eval").read_bytes()
WANTS_COSTLY = bool(os.environ.get("KUNTUR_COSTLY_LIMITS"))

# Gets the subject and an amount. Gives "" if that amount is taken, or else what was said.
Attempt = Callable[[Any, int], str]


@dataclass(frozen=True)
class Trial:
    what: str
    attempt: Attempt
    refusal: str  # a part of it, where {} stands for the limit
    slack: float  # how far from the limit the two inputs are, for one that they cannot hit exactly
    is_costly: bool

    def limit(self) -> int:
        found = re.search(r"([\d,]+) ?(\w*)", ROWS[self.what])
        assert found
        return int(found[1].replace(",", "")) * UNITS.get(found[2], 1)

    def run(self, subject: Any) -> None:
        limit = self.limit()
        margin = int(limit * self.slack)
        within = self.attempt(subject, limit - margin)
        assert within == "", within
        past = self.attempt(subject, limit + margin + 1)
        assert self.refusal.format(limit) in past, past or "it was taken"


class Trials(list[Trial]):
    def of(self, what: str, refusal: str = "{}", slack: float = 0,
           costly: bool = False) -> Callable[[Attempt], Attempt]:
        def add(attempt: Attempt) -> Attempt:
            self.append(Trial(what, attempt, refusal, slack, costly))
            return attempt

        return add

    def each(self) -> pytest.MarkDecorator:
        wanted = [trial for trial in self if WANTS_COSTLY or not trial.is_costly]
        return pytest.mark.parametrize("trial", wanted, ids=[trial.what for trial in wanted])


def capped(command: Command, gib: int = 1, seconds: int = 10) -> list[str]:
    """The address sanitizer needs terabytes of address space, and is several times slower."""
    caps = [f"--cpu={5 * seconds}"] if IS_SANITIZED else [f"--cpu={seconds}", f"--as={gib << 30}"]
    return ["prlimit", *caps, *words_of(command)]


def objection(done: subprocess.CompletedProcess[str]) -> str:
    assert done.returncode in (0, 1) and "out of memory" not in done.stderr, done.stderr[-2000:]
    return "" if done.returncode == 0 else done.stderr[-2000:] or done.stdout[-2000:]


def objects(shell: Shell, command: Command, stdin: str = "", **caps: int) -> str:
    return objection(shell.run(capped(command, **caps), stdin))


def lines(pattern: str, count: int) -> bytes:
    """That many, with {0} for each one's number and {1} for the next."""
    return "".join(pattern.format(n, n + 1) + "\n" for n in range(count)).encode()
