"""Measures Kuntur and HTCondor side by side, through their commands alone.

Every case gets a fresh pool on loopback, checks that the work really happened, and runs under a
timeout. Kuntur's programs come from $KUNTUR_BIN, by default build/bin.

In the table, ratio is above 1 where Kuntur is better; limit is the same work with no scheduler;
noise is how many cores the rest of the machine kept busy meanwhile (repeat a case if above 0.3).
The exit status is 1 if any case failed or timed out; that pool's logs are then kept.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from tests.bench import cases
from tests.bench.driver import Failure, Figure, TimedPool, now
from tests.bench.fleet import MODEL_MACHINE, ROOMY_MACHINE
from tests.bench.manager import manager, manager_full
from tests.bench.running import MANY_RUNNING, running
from tests.bench.subjects import Subject, htcondor, kuntur, kuntur_system
from tests.support.accounts import unshare_mounts
from tests.support.disks import fuse_device
from tests.support.processes import TICKS
from tests.support.programs import BUILT, discard

CASES = cases.CASES | {
    "manager": cases.Case(manager, 10_000, MODEL_MACHINE, is_large=True),
    "manager-full": cases.Case(manager_full, 10_000, ROOMY_MACHINE, is_large=True),
    "running": cases.Case(running, 10_000, MANY_RUNNING, is_large=True),
}


def is_ours_alone(name: str) -> bool:
    """Such a case is run only by name, and never on HTCondor."""
    return CASES[name].needs_fuse or CASES[name].is_large


@dataclass
class Outcome:
    case: str
    subject: str
    figures: list[Figure] = field(default_factory=list)
    error: str | None = None
    seconds: float = 0.0
    noise: float = 0.0


def foreign_cpu_seconds(pool: TimedPool) -> float:
    """Returns a counter of the CPU time spent outside this program and this pool."""
    user, nice, system, _, _, *others = map(int, Path("/proc/stat").read_text().split()[1:9])
    everyone = (user + nice + system + sum(others)) / TICKS
    return everyone - sum(os.times()[:4]) - pool.cpu_seconds()


def time_out(*_: object) -> NoReturn:
    raise Failure("timed out")


def surroundings(name: str) -> AbstractContextManager[None]:
    if not CASES[name].needs_fuse or os.geteuid() != 0:
        return nullcontext()
    unshare_mounts()
    return fuse_device(0o666)


def run_case(name: str, subject: Subject, scale: float) -> Outcome:
    case, outcome = CASES[name], Outcome(name, subject.name)
    pool = TimedPool(subject, case.config)
    start = now()
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, case.timeout * max(1.0, scale))
            pool.start()
            began, foreign = now(), foreign_cpu_seconds(pool)
            for figure in case.measure(pool, max(3, round(case.size * scale))):
                outcome.figures.append(figure)
                outcome.noise = max(0.0, (foreign_cpu_seconds(pool) - foreign) / (now() - began))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            pool.end_commands()
            pool.stop()
    except (Failure, AssertionError, OSError) as error:
        outcome.error = f"{error} (logs in {pool.dir / 'log'})"
    finally:
        if outcome.error:
            for path in (pool.user.dir, pool.dir / "spool", pool.dir / "execute"):
                shutil.rmtree(path, ignore_errors=True)
        else:
            discard(pool.root)
    outcome.seconds = now() - start
    return outcome


def tabulate(outcomes: list[Outcome]) -> list[dict[str, Any]]:
    """Returns one row for each figure, with every subject's value in it."""
    rows: dict[str, dict[str, Any]] = {}
    for outcome in outcomes:
        for figure in outcome.figures:
            row = rows.setdefault(figure.name, {
                "figure": figure.name, "n": figure.n, "unit": figure.unit, "kuntur": None,
                "peer": None, "ratio": None, "limit": None, "noise": 0.0})
            row["kuntur" if outcome.subject == "kuntur" else "peer"] = figure.value
            row["limit"] = max(row["limit"] or 0, figure.limit or 0) or None
            row["noise"] = max(row["noise"], round(outcome.noise, 2))
            ours, theirs = row["kuntur"] or 0, row["peer"] or 0
            if ours > 0 and theirs > 0:
                row["ratio"] = ours / theirs if figure.unit.endswith("/s") else theirs / ours
    return list(rows.values())


def print_table(rows: list[dict[str, Any]], peer: str) -> None:
    def cell(value: object) -> str:
        if isinstance(value, (int, float)):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return "-" if value is None else str(value)

    if not rows:
        return
    table = [[peer if key == "peer" else key for key in rows[0]],
             *([*map(cell, row.values())] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table)]
    for name, *cells in table:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def read_command_line() -> argparse.Namespace:
    listing = "".join(f"\n  {name:21}N={case.size}: {case.about or case.measure.__doc__}"
                      for name, case in CASES.items())
    parser = argparse.ArgumentParser(
        prog="make bench BENCH=", description=__doc__, epilog="cases:" + listing,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", choices=("default", "tuned", "none", "tenth"), default="tuned",
                        help="how HTCondor is configured (tuned); or Kuntur at a tenth of N")
    parser.add_argument("--scale", type=float, default=1.0, metavar="F",
                        help="multiply each case's N")
    parser.add_argument("--system", action="store_true",
                        help="run Kuntur as a system pool, with cgroups; it needs root")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("cases", nargs="*", metavar="CASE", help="which to run (all)")
    args = parser.parse_intermixed_args()
    if unknown := [name for name in args.cases if name not in CASES]:
        parser.error(f"no such case: {' '.join(unknown)}")
    if not 0 < args.scale <= 100:
        parser.error("--scale must be above 0 and at most 100")
    if args.system and os.geteuid() != 0:
        parser.error("only root can start a system pool")
    if not (BUILT / "condor_master").exists():
        parser.error(f"no condor_master in {BUILT}")
    return args


def main() -> int:
    args = read_command_line()
    os.umask(0o022)
    if os.geteuid() == 0:
        os.setgroups([])
    ours = kuntur_system() if args.system else kuntur()
    try:
        peers = ([] if args.peer == "none" else
                 [replace(ours, name="tenth")] if args.peer == "tenth" else
                 [htcondor(args.peer == "tuned")])
    except subprocess.CalledProcessError:
        return 1

    signal.signal(signal.SIGALRM, time_out)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    outcomes, interrupted = [], False
    try:
        for name in args.cases or [name for name in CASES if not is_ours_alone(name)]:
            has_peer = args.peer == "tenth" or not is_ours_alone(name)
            for subject in [ours, *(peers if has_peer else [])]:
                scale = args.scale / 10 if subject.name == "tenth" else args.scale
                with surroundings(name):
                    outcomes.append(outcome := run_case(name, subject, scale))
                print(f"{name} on {subject.name}: {outcome.error or 'ok'}, {outcome.seconds:.0f} s",
                      file=sys.stderr)
    except KeyboardInterrupt:
        interrupted = True

    rows = tabulate(outcomes)
    if args.json:
        runs = [{"case": o.case, "subject": o.subject, "seconds": o.seconds, "error": o.error}
                for o in outcomes]
        report = {"peer": args.peer, "scale": args.scale, "figures": rows, "runs": runs}
        print(json.dumps(report, indent=2))
    else:
        print_table(rows, "tenth" if args.peer == "tenth" else f"htcondor-{args.peer}")
    return 130 if interrupted else int(any(outcome.error for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
