"""Plays each act of the scenario once for every fault at every crash point."""

import argparse
import multiprocessing
import os
import random
import re
import sys
import time
import traceback
from collections import Counter

from tests.faults.acts import ACTS
from tests.faults.rig import Plan, faulty_programs
from tests.faults.sweep import plans_for, play
from tests.support.programs import reports_folder, take_sanitizer_reports

Trial = tuple[str, Plan]
SLOW_SECONDS = 10


def try_out(trial: Trial) -> tuple[Trial, str]:
    """Gives its verdict. A point that the act has gone past is tried once more."""
    try:
        outcome = play(*trial)
        outcome = outcome if outcome.has_struck else play(*trial)
    except Exception:
        print(f"BROKEN {trial[0]}: {trial[1]}\n{traceback.format_exc()}", flush=True)
        return trial, "broken"
    if outcome.seconds > SLOW_SECONDS:
        print(f"SLOW {trial[0]}: {trial[1]}: {outcome.seconds:.0f} s", flush=True)
    return trial, "held" if outcome.has_struck else "not reached"


def print_table(verdicts: list[tuple[Trial, str]]) -> None:
    columns = ("held", "broken", "not reached")
    groupings = {"act": [act for (act, _), _ in verdicts],
                 "fault": [plan.fault for (_, plan), _ in verdicts],
                 "process": [plan.role for (_, plan), _ in verdicts],
                 "": ["all"] * len(verdicts)}
    for heading, keys in groupings.items():
        counts = Counter(zip(keys, (verdict for _, verdict in verdicts)))
        print(f"\n{heading:18}" + "".join(f"{column:>13}" for column in columns))
        for key in sorted(set(keys)):
            print(f"{key:18}" + "".join(f"{counts[key, column]:13}" for column in columns))


def main() -> int:
    parser = argparse.ArgumentParser(prog="make crashcheck", description=__doc__)
    parser.add_argument("acts", nargs="*", metavar="ACT", help=f"of {', '.join(ACTS)}")
    parser.add_argument("--only", default="", metavar="PATTERN",
                        help="the plans that match, such as '^kill 2 schedd sync'")
    parser.add_argument("--sample", type=int, metavar="N", help="only so many, at random")
    parser.add_argument("--seed", type=int, default=1, help="of the order, and so of the sample")
    parser.add_argument("--pools", type=int, default=3 * (os.cpu_count() or 1), metavar="N",
                        help="how many run at once")
    parser.add_argument("--list", action="store_true", help="print the plans, and try none")
    options = parser.parse_args()
    if unknown := set(options.acts) - set(ACTS):
        parser.error(f"there is no act named {min(unknown)}")

    start = time.monotonic()
    faulty_programs(), reports_folder()  # made here, where they are also removed
    trials = [(act, plan) for act in options.acts or ACTS for plan in plans_for(act)
              if re.search(options.only, str(plan))]
    if options.list:
        print("\n".join(f"{act}: {plan}" for act, plan in trials))
        return 0
    random.Random(options.seed).shuffle(trials)
    trials = trials[:options.sample]
    print(f"{len(trials)} trials", flush=True)
    verdicts = []
    with multiprocessing.get_context("fork").Pool(options.pools) as workers:
        for verdict in workers.imap_unordered(try_out, trials):
            verdicts.append(verdict)
            if len(verdicts) % 100 == 0:
                print(f"{len(verdicts)} done in {time.monotonic() - start:.0f} s", flush=True)
    print_table(verdicts)
    reports = take_sanitizer_reports()
    print(*reports, f"\nIt took {time.monotonic() - start:.0f} s.", sep="\n")
    results = {verdict for _, verdict in verdicts}
    return 1 if reports or "broken" in results or "held" not in results else 0


if __name__ == "__main__":
    sys.exit(main())
