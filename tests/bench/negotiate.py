"""The matchmaking case: a large pool of made-up slots."""

import random
import socket
from collections.abc import Iterator

from tests.bench.driver import JOB, Figure, TimedPool, check, lines, now, poll, pss_kib

CYCLE_ON_DEMAND = """
NEGOTIATOR_INTERVAL = 5000
NEGOTIATOR_CYCLE_DELAY = 0
NEGOTIATOR_MIN_INTERVAL = 0
NEGOTIATOR_UPDATE_AFTER_CYCLE = true
NEGOTIATOR_MAX_TIME_PER_SUBMITTER = 5000
NEGOTIATOR_MAX_TIME_PER_SCHEDD = 5000
NEGOTIATOR_MAX_TIME_PER_PIESPIN = 5000
SCHEDD_MIN_INTERVAL = 0
"""
SHAPES = 200


def slot_ad(number: int, port: int) -> dict[str, object]:
    """A slot of 100 attributes, as ClassAd expressions. Its Memory is a multiple of 1024."""
    dice = random.Random(number)
    machine = f"node{number // 8}.invalid"
    ad: dict[str, object] = {
        "MyType": '"Machine"',
        "TargetType": '"Job"',
        "Name": f'"slot{number % 8 + 1}@{machine}"',
        "Machine": f'"{machine}"',
        "MyAddress": f'"<127.0.0.1:{port}>"',
        "StartdIpAddr": f'"<127.0.0.1:{port}>"',
        "SlotID": number % 8 + 1,
        "State": '"Unclaimed"',
        "Activity": '"Idle"',
        "Arch": '"X86_64"',
        "OpSys": '"LINUX"',
        "OpSysMajorVer": dice.choice((7, 8, 9)),
        "Site": f'"site{dice.randrange(40)}"',
        "Software": '"' + ",".join(f"pkg{n}" for n in dice.sample(range(10), 6)) + '"',
        "Cpus": dice.choice((1, 2, 4, 8, 16)),
        "Memory": 1024 * dice.randint(1, 64),
        "Disk": dice.randrange(10**6, 10**9),
        "KFlops": dice.randrange(10**6, 3 * 10**6),
        "LoadAvg": round(dice.random(), 2),
        "HasFileTransfer": "true",
        "SlotWeight": "Cpus",
        "Rank": 0.0,
        "CurrentRank": 0.0,
        "Start": 'LoadAvg < 0.95 || TARGET.Owner == "admin"',
        "Requirements": "Start && TARGET.RequestCpus <= Cpus && TARGET.RequestMemory <= Memory",
    }
    for extra in range(100 - len(ad)):  # as in a real pool, most values are shared
        shared = f'"value {extra}.{number % 3}"'
        ad[f"Detail{extra}"] = dice.randrange(10**9) if extra % 5 == 0 else shared
    return ad


def job_shape(shape: int) -> str:
    """Returns a held job that gets past most clauses on most slots, and past the last on none."""
    return (
        f"request_memory = {128 + shape}\nrank = TARGET.KFlops\nrequirements = "
        f'TARGET.OpSysMajorVer >= {7 + shape % 2} && TARGET.Site != "site{shape % 40}"'
        f' && stringListMember("pkg{shape % 10}", TARGET.Software)'
        f" && (TARGET.Memory + MY.RequestMemory) % 1024 == 0\nhold = true\nqueue\n"
    )


def advertise(pool: TimedPool, n: int, port: int) -> Iterator[Figure]:
    wanted = 0
    with (pool.user.dir / "slots").open("w") as file:
        for number in range(n):
            ad = slot_ad(number, port)
            wanted += ad["Cpus"] == 16 and ad["OpSysMajorVer"] == 9
            file.write("".join(f"{name} = {value}\n" for name, value in ad.items()) + "\n")
    collector = pool.required_daemon("condor_collector")
    empty = pss_kib(collector)
    start = now()
    pool.run("condor_advertise", "-tcp", "-multiple", "UPDATE_STARTD_AD", "slots")
    count = ("condor_status", "-constraint", "Software =!= undefined", "-af", "SlotID")
    seconds = poll(lambda: lines(n)(pool.run(*count))) - start
    yield Figure("negotiate advertise", n / seconds, "ads/s", n)
    yield Figure("negotiate collector PSS per ad", (pss_kib(collector) - empty) / n, "KiB", n)
    constraint = "Software =!= undefined && Cpus == 16 && OpSysMajorVer == 9"
    status = pool.median_ms(5, lines(wanted),
                            "condor_status", "-constraint", constraint, "-af", "Name", "Memory")
    yield Figure("negotiate condor_status", status, "ms", n)


def cycle_is_reported(pool: TimedPool, n: int) -> bool:
    names = [f"LastNegotiationCycle{kind}{age}"
             for age in range(3) for kind in ("TotalSlots", "Rejections")]
    words = (pool.ask("condor_status", "-negotiator", "-af", *names) or "").split()
    counts = [int(word) if word.isdigit() else 0 for word in words]
    return any(slots >= n and rejections >= SHAPES
               for slots, rejections in zip(counts[::2], counts[1::2]))


def negotiate(pool: TimedPool, n: int) -> Iterator[Figure]:
    """made-up slots: advertising them, condor_status, and a cycle for 200 jobs that match none"""
    with socket.socket() as nobody:  # the slots' address: ours, and never listening
        nobody.bind(("127.0.0.1", 0))
        yield from advertise(pool, n, nobody.getsockname()[1])
        job = JOB + "executable = /bin/true\nshould_transfer_files = YES\n"
        shapes = "".join(map(job_shape, range(SHAPES)))
        pool.run("condor_submit", pool.write("job.sub", job + shapes))
        # HTCondor's ad gives whole seconds only, so the cycle is timed from outside.
        start = now()
        pool.run("condor_release", "-all")
        pool.run("condor_reschedule")
        seconds = poll(lambda: cycle_is_reported(pool, n)) - start
        statuses = pool.run("condor_q", "-af", "JobStatus").split()
        check(statuses == ["1"] * SHAPES, "a job is not idle")
        yield Figure("negotiate cycle", 1000 * seconds, "ms", n)
