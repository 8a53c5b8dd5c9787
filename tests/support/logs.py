"""Job logs that are made up, for programs that read them."""

import time
from typing import NamedTuple

NOON = 1769860800  # of 2026-01-31, in UTC


class Run(NamedTuple):
    host: str
    start: int  # in seconds after the job was submitted
    seconds: int
    code: int = 0
    node: str = ""


def log_of(runs: list[Run], cluster: int = 7) -> bytes:
    """One job for each run, all submitted at noon. A lone surrogate stands for a byte."""
    events = []
    for proc, run in enumerate(runs):
        note = f"\n    DAG Node: {run.node}" if run.node else ""
        events += [
            (0, 0, proc, f"Job submitted from host: <192.0.2.1:9618>{note}"),
            (run.start, 1, proc,
             f"Job executing on host: <192.0.2.2:9618>\n\tSlotName: slot1@{run.host}"),
            (run.start + run.seconds, 5, proc,
             f"Job terminated.\n\t(1) Normal termination (return value {run.code})")]
    return "".join(
        f"{kind:03} ({cluster:03}.{proc:03}.000) "
        f"{time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(NOON + second))} {text}\n...\n"
        for second, kind, proc, text in sorted(events)).encode(errors="surrogateescape")
