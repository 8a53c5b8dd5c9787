"""Makes tests/faults/spools/NAME.tar.xz: all that a pool has stored, as a crash has left it.

Jobs name their files by full paths, so the pool is made and later opened in one place: a private
mount at /srv, which needs root. Its key and token were made for this, and open nothing else.
"""

import argparse
import socket
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.faults.rig import kill_at_once
from tests.support.accounts import UNPRIVILEGED, unshare_mounts
from tests.support.pool import FOLDERS_CONFIG, LOOPBACK_CONFIG, Pool
from tests.support.programs import CHECKOUT, programs
from tests.support.shell import Shell
from tests.support.user import User
from tests.support.waiting import eventually

SPOOLS = Path(__file__).resolve().parent / "spools"
ROOT = Path("/srv")
STORED = ("pool/spool", "pool/passwords.d", "work")

CONFIG = """\
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
NETWORK_HOSTNAME = pool.example.org
NUM_CPUS = 4
MEMORY = 4096
ENABLE_PERSISTENT_CONFIG = true
SETTABLE_ATTRS_ADMINISTRATOR = Site*
MASTER_BACKOFF_CONSTANT = 0
"""


class FixedPool(Pool):
    def __init__(self) -> None:
        self.programs, self.root, self.dir = ROOT / "bin", ROOT, ROOT / "pool"
        self.account = UNPRIVILEGED
        self.admin = Shell(self.account, self.dir, self.environment(self.account, self.dir))
        self.admin.write("condor_config",
                         f"LOCAL_DIR = {self.dir}\n{FOLDERS_CONFIG}{LOOPBACK_CONFIG}")
        self.admin.write("config.d/10-test.conf", CONFIG)


@contextmanager
def fixed_place() -> Iterator[User]:
    """The user of a pool that has not been started. It needs a mount namespace of its own."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", ROOT], check=True)
    try:
        (ROOT / "bin").mkdir()
        subprocess.run(["mount", "--bind", programs(), ROOT / "bin"], check=True)
        user = User(FixedPool())
        user.dir = user.dir.rename(ROOT / "work")
        user.env["HOME"] = str(user.dir)
        try:
            yield user
        finally:
            user.pool.stop()
    finally:
        subprocess.run(["umount", "--lazy", ROOT], check=True)


def unpack(spool: Path) -> None:
    with tarfile.open(spool) as archive:
        archive.extractall(ROOT)


def fill(user: User) -> None:
    """tests/pool/test_formats.py has what later builds must make of this."""
    user.script("job.sh", """
        echo $1 >> /srv/work/trace
        case $1 in
            running|B) until [ -e /srv/work/go ]; do sleep 0.05; done;;
            C) [ -e /srv/work/go ] || exit 1;;
            spooled) cat input
        esac
    """)
    user.write("input", "spooled input\n")
    user.write("node.sub", "executable = job.sh\narguments = $(JOB)\nqueue\n")
    user.write("busy.dag", "JOB A node.sub\nJOB B node.sub\nPARENT A CHILD B\n")
    user.write("failed.dag", "JOB D node.sub\nJOB C node.sub\nPARENT D CHILD C\n")

    def submit(name: str, *lines: str, options: str = "") -> int:
        return user.submit("executable = job.sh", f"arguments = {name}", f'+Part = "{name}"',
                           *lines, options=options)

    user.finishes(submit("finished", "queue"))
    user.finishes(user.submitted("condor_submit_dag failed.dag"))
    submit("held", "hold = true", "queue 2")
    submit("factory", "hold = true", "max_materialize = 1", "queue 3")
    submit("spooled", "hold = true", "transfer_input_files = input", "output = spooled.out",
           "queue", options="-spool")
    (user.dir / "input").unlink()
    submit("running", "queue")
    user.submitted("condor_submit_dag busy.dag")
    eventually(lambda: {"running", "B"} <= set(user.lines("trace")))
    user.out("condor_userprio -setfactor someone@example.org 77")
    user.out("condor_config_val -schedd -set 'SiteColour = green'")
    user.write("good.token", user.out(f"condor_token_create -identity {user.account.name}"), 0o600)
    user.write("revoked.token", user.out("condor_token_create -identity gone"), 0o600)
    user.out("condor_token_revoke -identity gone@pool.example.org")
    eventually(lambda: user.pool.admin.exists("spool/revoked/schedd"))
    user.out("condor_backup")


def pack(spool: Path) -> None:
    foreign = [b"/tmp/", bytes(CHECKOUT), f"@{socket.gethostname()}".encode()]
    paths = sorted(path for top in STORED for path in (ROOT / top, *(ROOT / top).rglob("*")))
    for path in filter(Path.is_file, paths):
        found = [text for text in foreign if text in path.read_bytes()]
        assert not found, f"{path} tells of this machine: {found}"
    with tarfile.open(spool, "x:xz") as archive:
        for path in paths:
            archive.add(path, str(path.relative_to(ROOT)), recursive=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make fixture", description=__doc__)
    parser.add_argument("name", metavar="NAME")
    spool = SPOOLS / f"{parser.parse_args().name}.tar.xz"
    if spool.exists():
        parser.error(f"{spool} exists, and what a build has stored is never made again")
    unshare_mounts()
    with fixed_place() as user:
        del user.env["ASAN_OPTIONS"], user.env["UBSAN_OPTIONS"]  # DAGMan's ad would have them
        user.pool.start()
        fill(user)
        kill_at_once(user.pool.master())
        pack(spool)


if __name__ == "__main__":
    main()
