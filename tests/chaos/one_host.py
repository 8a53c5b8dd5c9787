"""A workload for the soak on a personal pool, where a job costs a third of what it does on six
hosts."""

import re
import shutil
from collections import Counter

from tests.chaos.cluster import Member
from tests.support.pool import Pool
from tests.support.user import Ev, User
from tests.support.waiting import eventually

# So that claims come and go, though there is one user.
CONFIG = "NUM_CPUS = 8\nCLAIM_WORKLIFE = 5"
PATIENCE_S = 600
RESIDENTS = ["collector", "master", "negotiator", "router", "schedd", "shadow", "startd", "starter"]

PLAIN = "executable = /bin/true\ntransfer_executable = false\nshould_transfer_files = no"
COPYING = """
    executable = /bin/cp
    transfer_executable = false
    arguments = in out.$(Process)
    should_transfer_files = yes
    transfer_input_files = in
"""
COPIES, NODES, REMOVALS = 150, 20, 50


class OneHost:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.job_count = 0

    def submit_all(self, user: User) -> int:
        """Returns how many jobs are to complete. Their sizes and groups change as it goes."""
        turn = self.job_count // 1000
        batches = [
            *((f"{PLAIN}\nrequest_memory = {100 + (turn + n) % 700}", 1100) for n in range(3)),
            (f"{PLAIN}\naccounting_group = group{turn % 7}\n+Turn{turn} = $(Process)", 1000),
            (f"{PLAIN}\nmax_materialize = 20", 200),
            (f"{PLAIN}\nconcurrency_limits = seats", 200),
            (f"{PLAIN}\nhold = true", 50),
            (COPYING, COPIES),
            *((PLAIN, 1) for _ in range(10)),
            ("executable = /bin/true\nuniverse = local", 5),
        ]
        user.write("in", str(turn))
        for lines, count in batches:
            user.submit(lines, f"queue {count}")
        user.write("node.sub", f"{PLAIN}\nlog = job.log\nqueue")
        user.write("chain.dag", "".join(f"JOB n{n} node.sub\n" for n in range(NODES))
                   + "".join(f"PARENT n{n - 1} CHILD n{n}\n" for n in range(1, NODES)))
        user.out("condor_submit_dag chain.dag")
        unwanted = user.submit(PLAIN, f"requirements = false\nqueue {REMOVALS}")
        for command in ("release -all", f"why {unwanted}.0", f"rm {unwanted}", "q", "status",
                        "userprio", "history -limit 100"):
            user.out(f"condor_{command}")
        return NODES + sum(count for _, count in batches)

    def work(self) -> None:
        """Runs some thousand jobs, and checks that each has ended once, as it should."""
        user = User(self.pool)
        completions = self.submit_all(user)
        eventually(lambda: not user.out("condor_q -limit 1 -af ProcId"), PATIENCE_S)
        log = (user.dir / "job.log").read_text()
        ends = Counter(re.findall(rf"^(?:{Ev.TERMINATED:03}|{Ev.ABORTED:03}) \((\S+)\)", log, re.M))
        assert len(ends) == ends.total() == completions + REMOVALS, user.dir
        assert log.count("(return value 0)") == completions, user.dir
        copies = [(user.dir / f"out.{n}").read_text() for n in range(COPIES)]
        assert set(copies) == {(user.dir / "in").read_text()}, user.dir
        shutil.rmtree(user.dir)
        self.job_count += len(ends)

    def play_round(self, least: int) -> int:
        self.work()
        while self.job_count < least:
            self.work()
        return self.job_count

    def residents(self) -> list[Member]:
        """Waits until the daemons and their two warm parents are all that is left, but spares."""
        def at_rest() -> list[Member]:
            members = [Member("personal", process.name().removeprefix("condor_"), process)
                       for process in self.pool.processes()
                       if process.read("comm") != "condor_spare\n"]
            return members if sorted(member.role for member in members) == RESIDENTS else []

        return eventually(at_rest)
