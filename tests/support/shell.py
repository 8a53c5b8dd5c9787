"""Someone at a shell: the commands that they type, and the files in their folder."""

import json
import shlex
import subprocess
import textwrap
from pathlib import Path
from typing import Any

from tests.support.accounts import Account
from tests.support.programs import sanitizer_environment
from tests.support.waiting import DEADLINE

Ad = dict[str, Any]
Command = str | list[str]  # a line is split into words as a shell would, and no more


def bare_environment(account: Account, home: Path, programs: Path) -> dict[str, str]:
    return sanitizer_environment() | {
        "PATH": f"{programs}:/usr/local/bin:/usr/bin:/bin",
        "HOME": str(home),
        "USER": account.name,
        "LOGNAME": account.name,
    }


def words_of(command: Command) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else command


class Shell:
    def __init__(self, account: Account, folder: Path, env: dict[str, str]) -> None:
        self.account = account
        self.dir = folder
        self.env = env

    # Commands

    def start(self, command: Command, env: dict[str, str] | None = None) -> subprocess.Popen[str]:
        """Starts a command with pipes to and from it. `env` adds to its environment."""
        return subprocess.Popen(
            words_of(command), cwd=self.dir, env=self.env | (env or {}), stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
            errors="surrogateescape", umask=0o022, **self.account.identity())

    def run(self, command: Command, stdin: str = "",
            env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end."""
        with self.start(command, env) as process:
            try:
                output = process.communicate(stdin, timeout=DEADLINE + 30)
            finally:
                process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def out(self, command: Command, stdin: str = "", env: dict[str, str] | None = None) -> str:
        """The standard output of a command that has to succeed."""
        __tracebackhide__ = True
        done = self.run(command, stdin, env)
        assert done.returncode == 0, (
            f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def refusal(self, command: Command, stdin: str = "", env: dict[str, str] | None = None) -> str:
        """The standard error of a command that has to exit with status 1."""
        __tracebackhide__ = True
        done = self.run(command, stdin, env)
        assert done.returncode == 1, (
            f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stderr

    def rows(self, command: Command) -> list[list[str]]:
        """The lines that a command prints, each as a list of words; blank lines are dropped."""
        return [line.split() for line in self.out(command).splitlines() if line.strip()]

    def ads(self, command: Command) -> list[Ad]:
        """What a query prints under -json. With no ad to show, it prints nothing at all."""
        return list(json.loads(self.out([*words_of(command), "-json"]).strip() or "[]"))

    # Files

    def write(self, name: str | Path, contents: str | bytes = "", mode: int = 0o644) -> Path:
        """Writes a file, with any folders that it needs. Text is dedented, bytes are not."""
        path = self.dir / name
        self.mkdir(path.parent)
        if isinstance(contents, str):
            contents = textwrap.dedent(contents).lstrip("\n").encode()
        path.write_bytes(contents)
        path.chmod(mode)
        return self.account.own(path)

    def script(self, name: str, body: str, interpreter: str = "/bin/sh") -> Path:
        lines = textwrap.dedent(body).lstrip("\n")
        return self.write(name, f"#!{interpreter}\n{lines}\n", 0o755)

    def mkdir(self, name: str | Path) -> Path:
        path = self.dir / name
        if not path.exists():
            self.mkdir(path.parent)
            path.mkdir()
            path.chmod(0o755)
            self.account.own(path)
        return path

    def exists(self, name: str | Path) -> bool:
        return (self.dir / name).exists()

    def read(self, name: str | Path) -> str:
        return (self.dir / name).read_text(encoding="utf-8")

    def lines(self, name: str | Path) -> list[str]:
        """A file's lines; none while the file does not exist."""
        return self.read(name).splitlines() if self.exists(name) else []
