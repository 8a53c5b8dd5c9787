"""Runs every test of a build: cmocka's, the fuzz targets' seeds and pytest's.

Closes with one count of them all, which it also leaves in BUILD/tests/count. A crash, a hang, or a
kind of test of which none ran counts as a failure.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

TESTS = Path(__file__).resolve().parent
PROGRAM_TIMEOUT_SECONDS = 300
WORKERS_PER_CORE = 2  # tests on a pool mostly wait


@dataclass(frozen=True)
class Count:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Count") -> "Count":
        return Count(self.passed + other.passed, self.failed + other.failed,
                     self.skipped + other.skipped)

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {self.failed} failed{skipped}"

    def given(self, succeeded: bool) -> "Count":
        """The same, but with a failure if the run had none to show for its bad end."""
        is_sound = self.failed > 0 or (succeeded and self.passed + self.skipped > 0)
        return self if is_sound else self + Count(failed=1)


def run_program(*argv: Path) -> tuple[bool, str]:
    """Whether it succeeded, and its output, which is printed if not."""
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=PROGRAM_TIMEOUT_SECONDS,
                              env=os.environ | {"UBSAN_OPTIONS": "print_stacktrace=1",
                                                "ASAN_OPTIONS": "handle_sigill=1"})
        status, output = done.returncode, done.stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        status, output = 1, str(error)
    if status != 0:
        print(f"FAILED with status {status}: {' '.join(map(str, argv))}\n{output}", flush=True)
    return status == 0, output


def run_unit_tests(program: Path) -> Count:
    succeeded, output = run_program(program)
    started, passed = output.count("[ RUN      ]"), output.count("[       OK ]")
    skipped = sum(map(int, re.findall(r"\[  SKIPPED \] (?:\w+: )?(\d+) test", output)))
    return Count(passed, started - passed - skipped, skipped).given(succeeded)


def replay_seeds(program: Path) -> Count:
    folder = TESTS / "fuzz" / "seeds" / program.name.removeprefix("replay_")
    seeds = sorted(folder.glob("*"))
    if not seeds:
        print(f"FAILED: {folder} holds no seeds", flush=True)
    return Count(passed=1) if seeds and run_program(program, *seeds)[0] else Count(failed=1)


def run_pytest(build: Path, jobs: int) -> Count:
    report = build / "tests" / "pytest.xml"
    report.unlink(missing_ok=True)
    status = subprocess.call(
        [sys.executable, "-m", "pytest", "-q", f"--junitxml={report}", "--dist=loadfile",
         f"--numprocesses={min(jobs * WORKERS_PER_CORE, 16)}", str(TESTS)],
        env=os.environ | {"KUNTUR_BIN": str(build / "bin")})
    count = Count()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        marks = {child.tag for child in case}
        if marks & {"failure", "error"}:
            count += Count(failed=1)
        else:
            count += Count(skipped=1) if "skipped" in marks else Count(passed=1)
    return count.given(status == 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="BUILD")
    parser.add_argument("--jobs", type=int, default=1, help="how many cores to use")
    options = parser.parse_args()

    built = options.build / "tests"
    units = [built / source.relative_to(TESTS).with_suffix("")
             for source in sorted(TESTS.glob("unit/*/test_*.c"))]
    replayers = [built / "fuzz" / source.stem.replace("fuzz_", "replay_", 1)
                 for source in sorted(TESTS.glob("fuzz/fuzz_*.c"))]
    total = Count()
    with ThreadPoolExecutor(options.jobs) as threads:
        for kind, run, programs in (("unit tests", run_unit_tests, units),
                                    ("fuzz targets", replay_seeds, replayers)):
            count = sum(threads.map(run, programs), Count()).given(succeeded=True)
            print(f"Of the {kind}, {count}.", flush=True)
            total += count
    total += run_pytest(options.build, options.jobs)
    (built / "count").write_text(f"{total.passed} {total.failed} {total.skipped}\n")
    print(total)
    return 1 if total.failed else 0


if __name__ == "__main__":
    sys.exit(main())
