"""The programs under test, where every account can run them, and what sanitizers say of them."""

import atexit
import functools
import os
import re
import shutil
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("KUNTUR_BIN") or CHECKOUT / "build" / "bin").resolve()
VERDICT = re.compile(r"ERROR: |WARNING: Thread|FATAL: |runtime error|CHECK failed|fatal error")


def scratch_folder(prefix: str) -> Path:
    """A fresh folder. It is in /tmp, since $TMPDIR may be private or too long for a socket."""
    folder = Path(tempfile.mkdtemp(prefix=f"kuntur-{prefix}-", dir="/tmp")).resolve()
    folder.chmod(0o755)
    return folder


def discard(folder: Path) -> None:
    if not os.environ.get("KUNTUR_KEEP"):
        shutil.rmtree(folder, ignore_errors=True)


def copy_programs(source: Path, folder: Path) -> Path:
    shutil.copytree(source, folder, dirs_exist_ok=True)
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755)
    return folder


@functools.cache
def programs() -> Path:
    """A copy of the built programs, since the checkout may be closed to other accounts."""
    folder = scratch_folder("bin")
    atexit.register(discard, folder)
    return copy_programs(BUILT, folder)


@functools.cache
def reports_folder() -> Path:
    folder = scratch_folder("reports")
    atexit.register(discard, folder)
    folder.chmod(0o1777)
    return folder


def sanitizer_environment() -> dict[str, str]:
    """Sends every report to a file, where it is seen whatever becomes of standard error.

    GCC's undefined-behaviour sanitizer ignores log_path, so it aborts or traps, and the other
    reports that.
    """
    path = f"log_path={reports_folder()}/report"
    return {"ASAN_OPTIONS": f"{path}:handle_abort=1:handle_sigill=1:exitcode=200",
            "TSAN_OPTIONS": f"{path}:exitcode=200",
            "UBSAN_OPTIONS": f"{path}:abort_on_error=1"}


def take_sanitizer_reports() -> list[str]:
    """Those made since the last call.

    A process that is killed during its check for leaks leaves a file that has no verdict.
    """
    reports = []
    for path in sorted(reports_folder().iterdir()):
        reports.append(path.read_text(errors="replace"))
        path.unlink()
    return [report for report in reports if VERDICT.search(report)]
