"""The accounts that tests act as. None is ever added to the machine."""

import ctypes
import functools
import os
import pwd
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CLONE_NEWNS = 0x20000
FIRST_MADE_UP_ID = 47000


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int
    groups: tuple[int, ...] = ()  # supplementary

    @staticmethod
    def of(entry: pwd.struct_passwd) -> "Account":
        return Account(entry.pw_name, entry.pw_uid, entry.pw_gid)

    def identity(self) -> dict[str, Any]:
        """The arguments that make subprocess.Popen start a program as this account."""
        if self.uid == os.geteuid():
            return {}
        return {"user": self.uid, "group": self.gid, "extra_groups": [self.gid, *self.groups]}

    def own(self, path: Path) -> Path:
        if self.uid != os.geteuid():
            os.chown(path, self.uid, self.gid)
        return path


CALLER = Account.of(pwd.getpwuid(os.geteuid()))

# Root would pass every check of permissions, so it borrows an account that every Linux has.
UNPRIVILEGED = Account.of(pwd.getpwnam("games")) if CALLER.uid == 0 else CALLER


@dataclass(frozen=True)
class Site:
    """The accounts of a system pool."""

    service: Account
    alice: Account  # has one supplementary group
    bob: Account


def unshare_mounts() -> None:
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"cannot make a mount namespace: {os.strerror(number)}")
    subprocess.run(["mount", "--make-rslave", "/"], check=True)


def prepend_privately(path: str, lines: list[str]) -> None:
    """Mounts a longer copy of the file over it."""
    with tempfile.NamedTemporaryFile() as copy:
        copy.write("".join(f"{line}\n" for line in lines).encode() + Path(path).read_bytes())
        copy.flush()
        os.chmod(copy.name, 0o644)
        subprocess.run(["mount", "--bind", copy.name, path], check=True)


@functools.cache
def made_up_site() -> Site:
    """Makes accounts that only this process and its descendants see, in a mount namespace.

    Raises PermissionError for anyone but root, and for root in a container without that right.
    """
    service, alice, bob, lab = range(FIRST_MADE_UP_ID, FIRST_MADE_UP_ID + 4)
    site = Site(Account("kuntur-test", service, service), Account("alice", alice, alice, (lab,)),
                Account("bob", bob, bob))
    everyone = (site.service, site.alice, site.bob)
    unshare_mounts()
    prepend_privately("/etc/passwd", [f"{a.name}:x:{a.uid}:{a.gid}::/:/bin/sh" for a in everyone])
    prepend_privately("/etc/group", [f"{a.name}:x:{a.gid}:" for a in everyone]
                      + [f"lab:x:{lab}:{site.alice.name}"])
    if os.path.isdir("/run/nscd"):  # it would answer from the machine's own files
        subprocess.run(["mount", "-t", "tmpfs", "none", "/run/nscd"], check=True)
    return site
