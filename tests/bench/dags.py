"""Workflows: the cost of a step, of a wide layer, and of a very large DAG."""

from collections.abc import Iterator

from tests.bench.driver import JOB, Figure, TimedPool, check, now, poll
from tests.support.user import Ev

# HTCondor otherwise takes a nodes' log under /tmp for a fatal mistake.
DAG_IN_TMP = "DAGMAN_USE_STRICT = 0\n"

NODE = JOB + "executable = /bin/true\nshould_transfer_files = NO\nlog = log\n"


def write_dag(pool: TimedPool, nodes: int, lines: list[str]) -> str:
    jobs = [f"JOB n{node} node.sub" for node in range(nodes)]
    return pool.write("bench.dag", "\n".join(jobs + lines) + "\n")


def run_dag(pool: TimedPool, nodes: int, dependencies: list[str]) -> float:
    """Returns the seconds from the end of the first node to the end of the last."""
    pool.write("node.sub", NODE + "queue\n")
    log, dagman = pool.user_log("log"), pool.user_log("bench.dag.dagman.log")
    pool.run("condor_submit_dag", write_dag(pool, nodes, dependencies))
    poll(lambda: len(log.read()[Ev.TERMINATED]) >= nodes or dagman.read()[Ev.TERMINATED],
         error=0.002)
    dagman.wait(Ev.TERMINATED)
    ends = log.read()[Ev.TERMINATED]
    check(len(ends) == nodes, f"{len(ends)} jobs ran for {nodes} nodes")
    return ends[-1] - ends[0]


def dag_chain(pool: TimedPool, n: int) -> Iterator[Figure]:
    """one hop along a chain of /bin/true nodes"""
    seconds = run_dag(pool, n + 1, [f"PARENT n{node} CHILD n{node + 1}" for node in range(n)])
    yield Figure("dag-chain hop", 1000 * seconds / n, "ms", n)


def dag_wide(pool: TimedPool, n: int) -> Iterator[Figure]:
    """a fan-out and fan-in of /bin/true nodes"""
    middle = " ".join(f"n{node}" for node in range(1, n + 1))
    seconds = run_dag(pool, n + 2, [f"PARENT n0 CHILD {middle}", f"PARENT {middle} CHILD n{n + 1}"])
    yield Figure("dag-wide", (n + 1) / seconds, "nodes/s", n)


def dag_large(pool: TimedPool, n: int) -> Iterator[Figure]:
    """from condor_submit_dag to the first job of N nodes, each with a parent and two VARS"""
    pool.write("node.sub", NODE + "arguments = $(sample) $(part)\nrequirements = false\nqueue\n")
    lines = [f'VARS n{node} sample="data/{node}.txt" part="{node % 97}"' for node in range(n)]
    lines += [f"PARENT n{(node - 1) // 2} CHILD n{node}" for node in range(1, n)]
    dag, log = write_dag(pool, n, lines), pool.user_log("log")
    start = now()
    pool.run("condor_submit_dag", dag)
    yield Figure("dag-large first job", log.wait(Ev.SUBMIT) - start, "s", n)
    dagman = [process for process in pool.processes() if "-Lockfile" in process.read("cmdline")]
    check(len(dagman) == 1, "DAGMan is not running")
    yield Figure("dag-large DAGMan peak memory", int(dagman[0].status("VmHWM")[0]) / 1024, "MiB", n)
