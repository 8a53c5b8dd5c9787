"""What the master tells systemd, heard on a socket of the test's own."""

import signal
import socket

from tests.support.pool import Pool
from tests.support.waiting import DEADLINE


def test_master_reports_its_life_and_feeds_the_watchdog(running):
    pool = Pool("DAEMON_LIST = MASTER COLLECTOR SCHEDD STARTD")
    path = pool.root / "notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        def hear(wanted):
            """Fails on any message before it but the watchdog's."""
            while not (message := systemd.recv(4096).decode()).startswith(wanted):
                assert message == "WATCHDOG=1" or wanted == "WATCHDOG=1"
            return message

        systemd.bind(str(path))
        systemd.settimeout(DEADLINE)
        path.chmod(0o777)
        pool.admin.env |= {"NOTIFY_SOCKET": str(path), "WATCHDOG_USEC": "2000000"}
        running(pool)
        assert hear("READY=1").endswith("master, collector, schedd, startd")
        hear("WATCHDOG=1")

        pool.admin.out("condor_restart")
        hear("RELOADING=1")
        hear("READY=1")
        hear("WATCHDOG=1")

        pool.master().kill(signal.SIGTERM)
        hear("STOPPING=1")
