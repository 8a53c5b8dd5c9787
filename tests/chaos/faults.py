"""What goes wrong, and the storm that makes it happen. To add a fault, add a row to FAULTS."""

import random
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass

from tests.chaos.cluster import ACCESS_POINTS, DISKS, HOSTS, RESIDENTS, SPARES, Cluster, Member
from tests.chaos.evidence import Blow
from tests.support.network import Way

LEASE_S = 3
# The roles of which a busy host has many are hit more often.
ROLES = [*sorted(RESIDENTS - {"master"} | SPARES), "schedd", "agent", "minder", "dagman", "keeper",
         *2 * ["shadow", "starter"]]


@dataclass(frozen=True)
class Strike:
    host: str
    target: str
    effect: AbstractContextManager[None]  # leaving it heals the fault
    exclusive: str = ""  # no two strikes with this name are in force on one host


@contextmanager
def killed(victim: Member) -> Iterator[None]:
    victim.process.kill()
    yield


@contextmanager
def frozen(victims: list[Member]) -> Iterator[None]:
    try:
        for victim in victims:
            victim.process.kill(signal.SIGSTOP)
        yield
    finally:
        for victim in victims:
            victim.process.kill(signal.SIGCONT)


def choose_victim(cluster: Cluster, dice: random.Random, roles: list[str]) -> Member | None:
    members = cluster.members()
    for role in dice.sample(roles, len(roles)):
        if candidates := [member for member in members if member.role == role]:
            return dice.choice(candidates)
    return None


def describe(member: Member) -> str:
    return f"{member.role} {member.process.pid}"


def kill(cluster: Cluster, dice: random.Random) -> Strike | None:
    if (victim := choose_victim(cluster, dice, ROLES)) is None:
        return None
    return Strike(victim.host, describe(victim), killed(victim))


def freeze(cluster: Cluster, dice: random.Random) -> Strike | None:
    if (victim := choose_victim(cluster, dice, [*ROLES, "master"])) is None:
        return None
    return Strike(victim.host, describe(victim), frozen([victim]))


def kill_master(cluster: Cluster, dice: random.Random) -> Strike | None:
    @contextmanager
    def effect(master: Member) -> Iterator[None]:
        master.process.kill()
        cluster.forget_master(master.host)
        yield
        cluster.start_master(master.host)

    if (victim := choose_victim(cluster, dice, ["master"])) is None:
        return None
    return Strike(victim.host, describe(victim), effect(victim), "master")


def freeze_host(cluster: Cluster, dice: random.Random) -> Strike:
    """As a virtual machine is paused: nothing runs, and no packet is answered."""
    @contextmanager
    def effect(host: str) -> Iterator[None]:
        victims = [member for member in cluster.members() if member.host == host]
        with cluster.network.cut((host, None), (None, host)), frozen(victims):
            yield

    host = dice.choice(HOSTS)
    return Strike(host, "", effect(host), "link")


@contextmanager
def powered_off(cluster: Cluster, host: str) -> Iterator[None]:
    """Its peers hear nothing, and find its connections forgotten when it is back."""
    with cluster.network.cut((host, None), (None, host)):
        cluster.kill_all(host)
        yield
        cluster.hosts[host].out("ss --kill --tcp --no-header state connected")


def cut_power(cluster: Cluster, dice: random.Random) -> Strike:
    @contextmanager
    def effect(host: str) -> Iterator[None]:
        with powered_off(cluster, host):
            yield
        cluster.start_master(host)

    host = dice.choice(HOSTS)
    return Strike(host, "", effect(host), "master link")


def cut_link(cluster: Cluster, dice: random.Random) -> Strike:
    host, other = dice.sample(HOSTS, 2)
    cuts: dict[str, list[Way]] = {
        "both ways": [(host, None), (None, host)],
        "outwards": [(host, None)],
        "inwards": [(None, host)],
        f"to {other}": [(host, other)],
    }
    target, ways = dice.choice(list(cuts.items()))
    return Strike(host, target, cluster.network.cut(*ways), "link")


def fill_disk(cluster: Cluster, dice: random.Random) -> Strike:
    host, disk = dice.choice([*((host, DISKS[0]) for host in HOSTS),
                              *((host, disk) for host in ACCESS_POINTS for disk in DISKS)])
    return Strike(host, disk, cluster.full_disk(cluster.hosts[host], disk), disk)


@dataclass(frozen=True)
class Fault:
    aim: Callable[[Cluster, random.Random], Strike | None]
    weight: int
    is_lasting: bool = True


FAULTS = {
    "kill": Fault(kill, 18, is_lasting=False),
    "freeze": Fault(freeze, 10),
    "cut link": Fault(cut_link, 5),
    "fill disk": Fault(fill_disk, 4),
    "kill master": Fault(kill_master, 1),
    "freeze host": Fault(freeze_host, 1),
    "cut power": Fault(cut_power, 1),
}


def choose_seconds(dice: random.Random) -> float:
    """Most faults pass within a lease, some at about its end, and some well after."""
    return dice.choice([dice.uniform(0.05, 0.5), dice.uniform(0.05, 0.5), dice.uniform(0.5, 2),
                        dice.uniform(LEASE_S - 1, LEASE_S + 2), dice.uniform(LEASE_S + 2, 9)])


class Storm:
    """The seed gives the faults, their times and their lengths. Many are in force at once."""

    def __init__(self, cluster: Cluster, seed: int, per_second: float) -> None:
        self.cluster = cluster
        self.dice = random.Random(f"{seed} faults")
        self.per_second = per_second
        self.blows: list[Blow] = []
        self.locks = {(host, name): threading.Lock()
                      for host in HOSTS for name in ("master", "link", *DISKS)}

    def names(self) -> Iterator[str]:
        """They are dealt as cards are, so that even a short storm has some of each."""
        deck = [name for name, fault in FAULTS.items() for _ in range(fault.weight)]
        while True:
            yield from self.dice.sample(deck, len(deck))

    def strike(self, name: str, dice: random.Random, calm: threading.Event) -> None:
        seconds = choose_seconds(dice) if FAULTS[name].is_lasting else 0
        strike = FAULTS[name].aim(self.cluster, dice)
        if strike is None:
            return
        with ExitStack() as stack:
            for lock in (self.locks[strike.host, each] for each in strike.exclusive.split()):
                if not lock.acquire(blocking=False):
                    return
                stack.callback(lock.release)
            self.blows.append(blow := Blow(name, strike.host, strike.target, time.monotonic()))
            with strike.effect:
                calm.wait(seconds)
            blow.end = time.monotonic()

    def rage(self, calm: threading.Event) -> None:
        """Returns when `calm` is set and every fault has been healed."""
        with ThreadPoolExecutor(32) as threads:
            strikes: list[Future[None]] = []
            for name in self.names():
                if calm.wait(self.dice.expovariate(self.per_second)) or any(
                        each.done() and each.exception() for each in strikes):
                    break
                dice = random.Random(self.dice.random())
                strikes.append(threads.submit(self.strike, name, dice, calm))
        for strike in strikes:
            strike.result()
