"""A command whose output is followed as it runs: in pipes, or on a terminal of its own."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import threading
from collections.abc import Iterator

from tests.support.shell import Command, Shell, words_of
from tests.support.waiting import DEADLINE, eventually

# The escapes that Kuntur sends. Any other fails the test.
TOKEN = re.compile(r"\x1b\[(\d*)([AJKHm])|\x1b\[\?7[hl]|(.)", re.DOTALL)


@contextlib.contextmanager
def piped(shell: Shell, command: Command,
          env: dict[str, str] | None = None) -> Iterator[subprocess.Popen[str]]:
    """A command with pipes, which is killed in the end or at the deadline, so no read can hang."""
    with shell.start(command, env) as process:
        deadline = threading.Timer(DEADLINE, process.kill)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()


class Terminal:
    """Runs the command in the foreground for the length of a `with` block."""

    def __init__(self, shell: Shell, command: Command, env: dict[str, str] | None = None,
                 columns: int = 100, rows: int = 24) -> None:
        self.fd, self.command_fd = pty.openpty()
        self.bytes = b""
        self.resize(columns, rows)
        self.process = subprocess.Popen(
            words_of(command), cwd=shell.dir, env=shell.env | {"TERM": "xterm"} | (env or {}),
            stdin=self.command_fd, stdout=self.command_fd, stderr=self.command_fd,
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **shell.account.identity())

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        print(repr(self.sent()[-3000:]))  # pytest shows this only for a test that failed
        os.close(self.fd)
        os.close(self.command_fd)

    def resize(self, columns: int, rows: int) -> None:
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self.command_fd)[3] & termios.ECHO)

    def sent(self) -> str:
        """All that the command has written so far."""
        while select.select([self.fd], [], [], 0)[0]:
            self.bytes += os.read(self.fd, 65536)
        return self.bytes.decode(errors="replace")

    def lines(self) -> list[str]:
        """What is left of that on a screen of any size."""
        lines = [""]
        row = column = 0
        for count, action, letter in TOKEN.findall(self.sent()):
            if action == "A":
                row = max(row - int(count), 0)
            elif action == "H":
                row = column = 0
            elif action in ("J", "K"):
                lines[row:len(lines) if action == "J" else row + 1] = [lines[row][:column]]
            elif letter == "\r":
                column = 0
            elif letter == "\n":
                row += 1
                lines += [""] * (row + 1 - len(lines))
            elif letter:
                assert letter != "\x1b" or not self.bytes.endswith(b"\n"), "an unknown escape"
                lines[row] = lines[row][:column] + letter + lines[row][column + 1:]
                column += 1
        return "\n".join(lines).rstrip().splitlines()

    def shows(self, pattern: str) -> str:
        """Waits for a line that has the pattern, and returns it."""
        __tracebackhide__ = True
        return eventually(lambda: [line for line in self.lines() if re.search(pattern, line)])[0]

    def status(self) -> int:
        """Waits for the command's end."""
        eventually(lambda: (self.sent(), self.process.poll())[1] is not None, DEADLINE)
        return self.process.returncode
