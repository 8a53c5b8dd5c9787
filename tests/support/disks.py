"""A disk that fills. It needs the mount namespace that the `site` fixture makes."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.accounts import Account


@contextmanager
def small_disk(folder: Path, owner: Account) -> Iterator[Path]:
    folder.mkdir()
    options = f"size=2m,mode=755,uid={owner.uid}"
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "none", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
