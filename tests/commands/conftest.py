"""Fixtures for tests of commands that need no daemon."""

import pytest

from tests.support.accounts import UNPRIVILEGED
from tests.support.pool import LOOPBACK_CONFIG
from tests.support.programs import discard, programs, scratch_folder
from tests.support.shell import Shell, bare_environment


@pytest.fixture
def shell():
    """An unprivileged user in an empty folder, with a configuration whose pool is not running.

    shell.write(shell.env["CONDOR_CONFIG"], text) replaces that configuration.
    """
    root = UNPRIVILEGED.own(scratch_folder("shell"))
    env = bare_environment(UNPRIVILEGED, root, programs())
    env |= {"CONDOR_CONFIG": str(root / "condor_config"), "TZ": "UTC"}
    me = Shell(UNPRIVILEGED, root / "work", env)
    me.mkdir(me.dir)
    me.write(env["CONDOR_CONFIG"], f"LOCAL_DIR = {root}/pool\n{LOOPBACK_CONFIG}")
    yield me
    discard(root)
