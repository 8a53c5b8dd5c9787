"""Disks that fill or hang, and FUSE for all. They need the `site` fixture's mount namespace."""

import os
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.accounts import Account
from tests.support.programs import scratch_folder


@contextmanager
def small_disk(folder: Path, owner: Account) -> Iterator[Path]:
    folder.mkdir()
    options = f"size=2m,mode=755,uid={owner.uid}"
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "none", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def hung_disk(folder: Path) -> Iterator[None]:
    """Covers the folder with a FUSE mount whose server never answers."""
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
    try:
        subprocess.run(["mount", "--internal-only", "-t", "fuse", "-o", options, "hung", folder],
                       pass_fds=[device], check=True)
        try:
            yield
        finally:
            subprocess.run(["umount", "--lazy", "--no-canonicalize", "--internal-only", folder],
                           check=True)
    finally:
        os.close(device)


@contextmanager
def fuse_device(mode: int) -> Iterator[None]:
    """Covers /dev/fuse with a node of that mode, so that the machine's own stays as it is."""
    folder = scratch_folder("device")
    subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=True)
    try:
        os.mknod(folder / "fuse", stat.S_IFCHR, os.stat("/dev/fuse").st_rdev)
        (folder / "fuse").chmod(mode)
        subprocess.run(["mount", "--bind", folder / "fuse", "/dev/fuse"], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
        folder.rmdir()
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", "/dev/fuse"], check=True)
