"""A small run of tests/simulation. `make simulate` has the full one."""

import subprocess

from tests.support.programs import BUILT


def test_small_pool_shares_fairly_and_starves_nobody():
    # In so small a pool and so few days, one large job is several per cent of a share.
    options = "-machines 100 -users 12 -days 6 -step 1800 -tolerance 15".split()
    done = subprocess.run([BUILT.parent / "tests" / "simulate", *options], check=False,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("reservations o") == 4
