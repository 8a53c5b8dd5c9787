"""A user of a pool: their jobs, as the commands and the job event log show them."""

import enum
import re
import shlex
import tempfile
import textwrap
from pathlib import Path
from typing import NamedTuple

from tests.support.accounts import UNPRIVILEGED, Account
from tests.support.pool import Pool
from tests.support.shell import Ad, Shell
from tests.support.waiting import eventually

OWNER = UNPRIVILEGED.name  # of a personal pool's jobs

IDLE, RUNNING, REMOVED, COMPLETED, HELD, SUSPENDED = 1, 2, 3, 4, 5, 7  # values of JobStatus

# The start of a submit file for a job that runs until something stops it.
SLEEPER = "executable = /bin/sleep\narguments = 600\n"
# And for job.sh in a sandbox.
SANDBOXED = "should_transfer_files = yes\nexecutable = job.sh\noutput = out\n"

Jobs = int | str  # a cluster, a job's id, or any other arguments that select jobs


class Ev(enum.IntEnum):
    """Event numbers in a job's log."""

    SUBMIT = 0
    EXECUTE = 1
    EVICTED = 4
    TERMINATED = 5
    IMAGE_SIZE = 6
    SHADOW_EXCEPTION = 7
    ABORTED = 9
    SUSPENDED = 10
    UNSUSPENDED = 11
    HELD = 12
    RELEASED = 13
    DISCONNECTED = 22
    RECONNECTED = 23
    RECONNECT_FAILED = 24
    FILE_TRANSFER = 40


LIFE_CYCLE = {Ev.SUBMIT, Ev.EXECUTE, Ev.EVICTED, Ev.TERMINATED, Ev.ABORTED, Ev.HELD, Ev.RELEASED,
              Ev.SUSPENDED, Ev.UNSUSPENDED}
EVENT = re.compile(r"^(\d{3}) \((\d+)\.(-?\d+)\.-?\d+\) (.*?)^\.\.\.$", re.MULTILINE | re.DOTALL)


class Event(NamedTuple):
    code: int
    cluster: int
    proc: int
    text: str


def job_id(ad: Ad) -> tuple[int, int]:
    return ad["ClusterId"], ad["ProcId"]


class User(Shell):
    """By default the account that started the pool, in a working folder of their own."""

    def __init__(self, pool: Pool, account: Account | None = None) -> None:
        account = account or pool.account
        folder = account.own(Path(tempfile.mkdtemp(prefix="work-", dir=pool.root)))
        folder.chmod(0o755)
        super().__init__(account, folder, pool.environment(account, folder))
        self.pool = pool

    def submit(self, *parts: str, options: str = "") -> int:
        """Submits the parts as one submit file that logs to job.log. Returns the cluster."""
        self.write("job.sub", "\n".join(["log = job.log", *map(textwrap.dedent, parts), ""]))
        return self.submitted(f"condor_submit {options} job.sub")

    def submitted(self, command: str, stdin: str = "") -> int:
        """Runs a command that submits jobs. Returns the cluster."""
        said = self.out(command, stdin)
        found = re.search(r"\d+ job\(s\) submitted to cluster (\d+)\.", said)
        assert found, said
        return int(found[1])

    def queue(self, which: Jobs = "") -> list[Ad]:
        return sorted(self.ads(f"condor_q {which}"), key=job_id)

    def history(self, which: Jobs = "") -> list[Ad]:
        return sorted(self.ads(f"condor_history {which}"), key=job_id)

    def statuses(self, which: Jobs = "") -> list[int]:
        rows = self.rows(f"condor_q {which} -af ClusterId ProcId JobStatus")
        return [status for _, _, status in sorted(tuple(map(int, row)) for row in rows)]

    def reaches(self, job: Jobs, status: int) -> Ad:
        """Waits until a single job is in the queue with that status. Returns its ad."""
        return eventually(lambda: [ad for ad in self.queue(job) if ad["JobStatus"] == status])[0]

    def all_finish(self, which: Jobs, count: int) -> list[Ad]:
        """Waits until that many jobs are in the history. Returns their ads in order of job id."""
        eventually(lambda: len(self.rows(f"condor_history {which} -af ProcId")) >= count)
        ads = self.history(which)
        assert len(ads) == count
        return ads

    def finishes(self, job: Jobs) -> Ad:
        return self.all_finish(job, 1)[0]

    def empty_the_queue(self) -> None:
        self.run("condor_rm -all")
        eventually(lambda: not self.statuses())

    def events(self, cluster: int | None = None, log: str = "job.log") -> list[Event]:
        """The complete events of a job log so far."""
        found = EVENT.findall("\n".join(self.lines(log)))
        events = [Event(int(code), int(c), int(p), text) for code, c, p, text in found]
        return [event for event in events if cluster in (None, event.cluster)]

    def life(self, cluster: int | None = None, log: str = "job.log") -> list[int]:
        """The event numbers that tell a job's story, without size updates and the like."""
        return [event.code for event in self.events(cluster, log) if event.code in LIFE_CYCLE]

    def logs(self, cluster: int, code: int, times: int = 1) -> Event:
        """Waits until job.log has had that event so many times. Returns the last of those."""
        def last() -> list[Event]:
            return [event for event in self.events(cluster) if event.code == code][times - 1:]

        return eventually(last)[0]

    def slots(self, constraint: str = "true") -> list[Ad]:
        ads = self.ads(f"condor_status -constraint {shlex.quote(constraint)}")
        return sorted(ads, key=lambda ad: str(ad["Name"]))
