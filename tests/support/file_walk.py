"""file_walk.py SEED STEPS - does random things to the files of the current folder.

It prints what came of each, and then all that is left. Two folders that behave alike give the same
text. It imports nothing of the tests', since it is run as a job.
"""

import errno
import hashlib
import mmap
import os
import random
import stat
import sys
from collections.abc import Callable

NAMES = ["a", "b", "c", "d", "sp ace\n\udcff"]
FLAGS = [os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR]
EXTRAS = [0, os.O_CREAT, os.O_CREAT, os.O_CREAT | os.O_EXCL, os.O_CREAT | os.O_TRUNC,
          os.O_CREAT | os.O_APPEND, os.O_NOFOLLOW, os.O_DIRECTORY]
SIZES = [0, 1, 100, 4096, 5000, 70_000, 600_000]
MOST_OPEN = 8


def digest(data: bytes) -> str:
    return f"{len(data)} {hashlib.md5(data).hexdigest()}"


def facts(about: os.stat_result) -> str:
    size = "" if stat.S_ISDIR(about.st_mode) else f"{about.st_size} {about.st_nlink}"
    return f"{about.st_mode:o} {size}"


class Walk:
    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.fds: list[int] = []

    def path(self) -> str:
        return "/".join(self.dice.choices(NAMES, k=self.dice.choice([1, 1, 1, 2, 2, 3])))

    def fd(self) -> int:
        """One that is open on a regular file."""
        if not self.fds:
            raise OSError(errno.EBADF, "none is open")
        return self.dice.choice(self.fds)

    def size(self) -> int:
        return self.dice.choice(SIZES) + self.dice.randrange(3)

    def data(self) -> bytes:
        return self.dice.randbytes(self.size())

    def open(self) -> str:
        fd = os.open(self.path(), self.dice.choice(FLAGS) | self.dice.choice(EXTRAS),
                     self.dice.choice([0o666, 0o666, 0o777, 0o444]))
        about = os.fstat(fd)
        if stat.S_ISDIR(about.st_mode):
            os.close(fd)
        else:
            self.fds.append(fd)
        if len(self.fds) > MOST_OPEN:
            self.close()
        return facts(about)

    def close(self) -> None:
        fd = self.fd()
        self.fds.remove(fd)
        os.close(fd)

    def map(self) -> str:
        fd = self.fd()
        if os.fstat(fd).st_size == 0:
            return "empty"
        with mmap.mmap(fd, 0) as memory:
            seen = digest(memory[:])
            at = self.dice.randrange(len(memory))
            piece = self.data()[:len(memory) - at]
            memory[at:at + len(piece)] = piece
            memory.flush()
        return seen

    def date(self) -> int:
        path = self.path()
        os.utime(path, ns=(1, self.dice.randrange(10**18)))
        return os.stat(path).st_mtime_ns

    def actions(self) -> dict[str, tuple[int, Callable[[], object]]]:
        path, fd, size = self.path, self.fd, self.size
        return {
            "open": (10, self.open),
            "close": (2, self.close),
            "write": (5, lambda: os.write(fd(), self.data())),
            "pwrite": (3, lambda: os.pwrite(fd(), self.data(), size())),
            "read": (4, lambda: digest(os.read(fd(), size()))),
            "pread": (4, lambda: digest(os.pread(fd(), size(), size()))),
            "seek": (2, lambda: os.lseek(fd(), size(), self.dice.randrange(3))),
            "ftruncate": (1, lambda: os.ftruncate(fd(), size())),
            "truncate": (1, lambda: os.truncate(path(), size())),
            "fsync": (1, lambda: os.fsync(fd())),
            "mmap": (2, self.map),
            "fstat": (3, lambda: facts(os.fstat(fd()))),
            "stat": (3, lambda: facts(os.stat(path()))),
            "lstat": (2, lambda: facts(os.lstat(path()))),
            "list": (2, lambda: sorted(os.listdir(self.dice.choice([".", path()])))),
            "mkdir": (3, lambda: os.mkdir(path())),
            "rmdir": (2, lambda: os.rmdir(path())),
            "unlink": (4, lambda: os.unlink(path())),
            "rename": (4, lambda: os.rename(path(), path())),
            "link": (3, lambda: os.link(path(), path(), follow_symlinks=False)),
            "symlink": (1, lambda: os.symlink(path(), path())),
            "readlink": (1, lambda: os.readlink(path())),
            "fchmod": (1, lambda: os.fchmod(fd(), self.dice.choice([0o400, 0o640, 0o755]))),
            "access": (1, lambda: os.access(path(), self.dice.randrange(8))),
            "utime": (1, self.date),
        }


def main(seed: int, steps: int) -> None:
    os.umask(0o002)
    walk = Walk(seed)
    actions = walk.actions()
    weights = [weight for weight, _ in actions.values()]
    for step, name in enumerate(walk.dice.choices(list(actions), weights, k=steps)):
        try:
            outcome = actions[name][1]()
        except OSError as error:
            outcome = errno.errorcode[error.errno]
        print(step, name, ascii(outcome), flush=True)
    for folder, folders, files in os.walk("."):
        folders.sort()
        for path in sorted(os.path.join(folder, name) for name in folders + files):
            about = os.lstat(path)
            with open(path if stat.S_ISREG(about.st_mode) else os.devnull, "rb") as file:
                print(ascii(path), facts(about), digest(file.read()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
