"""The kinds of batch that users submit. To add one, write its function and a row of KINDS."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.chaos.cluster import COMMONS, IMAGE, JOB, LEDGER
from tests.chaos.evidence import Batch, Wish

TAGS_PER_BATCH = 1000
VISIT = "ssh_to_job"

COMMON = f"""
executable = {JOB}
transfer_executable = false
request_memory = 128
request_disk = 1024
+ChaosTag = $(tag)
"""
IN_PLACE = f"should_transfer_files = no\ninitialdir = {COMMONS}"
COPYING = """
should_transfer_files = yes
transfer_input_files = $(from)
transfer_output_files = $(to)
output = $(to).stdout
"""


@dataclass
class Draft:
    """A batch in the making."""

    batch: Batch
    dice: random.Random
    size: int  # about so many jobs, if they are quick
    patience: float  # about so many seconds for a job that lasts, or until a later order
    log: str
    files: dict[str, bytes] = field(default_factory=dict)
    command: str = "condor_submit job.sub"
    orders: list[tuple[float, str]] = field(default_factory=list)  # seconds later, and a verb

    def wish(self, index: int) -> Wish:
        self.batch.wishes.append(Wish(self.batch.number * TAGS_PER_BATCH + index))
        return self.batch.wishes[-1]

    def describe(self, index: str, options: str, lines: str, count: int = 1) -> None:
        self.files["job.sub"] = (
            f"index = {index}\ntag = {self.batch.number}$INT(index,%03d)\n{COMMON}"
            f"log = {self.log}\narguments = {LEDGER} $(tag) {options}\n{lines}\nqueue {count}\n"
        ).encode()

    def queue(self, most: int, options: str = "", lines: str = IN_PLACE) -> list[Wish]:
        count = self.dice.randint(1, max(1, min(most, TAGS_PER_BATCH)))
        self.describe("$(Process)", options, lines, count)
        return [self.wish(index) for index in range(count)]

    def queue_copiers(self, most: int, input_bytes: int, options: str = "",
                      lines: str = "") -> list[Wish]:
        self.files["in"] = self.dice.randbytes(input_bytes)
        wishes = self.queue(most, f"in=$(from) out=$(to) {options}",
                            f"from = in\nto = out.$(Process)\n{COPYING}{lines}")
        for index, wish in enumerate(wishes):
            wish.copies = "in", f"out.{index}"
        return wishes

    def sleep(self, share: float) -> str:
        return f"sleep={self.dice.randint(0, int(1000 * share * self.patience))}"

    def later(self, verb: str) -> None:
        self.orders.append((self.dice.uniform(0, self.patience / 4), verb))


def plain(draft: Draft) -> None:
    status = draft.dice.choice([0, 0, 0, 7])
    for wish in draft.queue(2 * draft.size, f"status={status}",
                            f"{IN_PLACE}\nsuccess_exit_code = {status}"):
        wish.status = status


def limited(draft: Draft) -> None:
    draft.queue(draft.size, lines=f"{IN_PLACE}\nconcurrency_limits = seats")


def factory(draft: Draft) -> None:
    draft.queue(draft.size, lines=f"{IN_PLACE}\nmax_materialize = 5")


def transferring(draft: Draft) -> None:
    draft.queue_copiers(draft.size, draft.dice.choice([0, 100, 5000, 20_000]))


def bulky(draft: Draft) -> None:
    """Its input is large enough for the cache."""
    draft.queue_copiers(3, 1_100_000)


def lasting(draft: Draft) -> None:
    draft.queue_copiers(3, 100, f"{draft.sleep(2)} stray=1")


def streamed(draft: Draft) -> None:
    draft.queue_copiers(3, 100, draft.sleep(0.25), "stream_output = true")


def standard(draft: Draft) -> None:
    """It writes its output on the submit host itself."""
    draft.queue_copiers(4, draft.dice.choice([100, 600_000]), f"{draft.sleep(0.5)} stray=1",
                        "universe = standard\nshould_transfer_files =\ntransfer_input_files =\n"
                        "transfer_output_files =")


def local(draft: Draft) -> None:
    draft.queue(2, f"{draft.sleep(1)} stray=1", "universe = local")


def retried(draft: Draft) -> None:
    for wish in draft.queue_copiers(4, 100, "failures=1", "max_retries = 3"):
        wish.failures = 1


def held(draft: Draft) -> None:
    draft.queue_copiers(6, 100, draft.sleep(0.25))
    draft.later("hold")
    draft.later("release")


def vacated(draft: Draft) -> None:
    draft.queue_copiers(3, 100, draft.sleep(0.5))
    draft.later("vacate_job")


def removed(draft: Draft) -> None:
    for wish in draft.queue_copiers(6, 100, f"{draft.sleep(0.5)} stray=1"):
        wish.may_be_removed = True
    draft.later("rm")


def contained(draft: Draft) -> None:
    draft.queue_copiers(4, 100, f"{draft.sleep(0.5)} stray=1", f"""
        container_image = {IMAGE}
        transfer_container = false
        +SingularityBind = "{COMMONS}"
    """)


def visited(draft: Draft) -> None:
    draft.queue_copiers(2, 100, draft.sleep(2), "priority = 1")
    draft.later(VISIT)
    draft.later(VISIT)


def dag(draft: Draft) -> None:
    """A tree, in which each node adds to its parent's output. Some need a second try."""
    manager = draft.wish(0)
    manager.is_witness = False
    draft.files["out.0"] = b"root\n"
    draft.describe("2 * $(node) + $(try)", "in=$(from) out=$(to) status=$INT(status)",
                   f"status = $(try) < $(tries) - 1 ? 1 : 0\nto = out.$(node)\n{COPYING}")
    lines = []
    for node in range(1, draft.dice.randint(3, 12)):
        parent, tries = draft.dice.randrange(node), draft.dice.choice([1, 1, 1, 2])
        lines += [f"JOB n{node} job.sub", f"RETRY n{node} {tries - 1}",
                  f'VARS n{node} node="{node}" try="$(RETRY)" tries="{tries}" from="out.{parent}"']
        if parent > 0:
            lines.append(f"PARENT n{parent} CHILD n{node}")
        if tries > 1:
            draft.wish(2 * node).status = 1
        draft.wish(2 * node + tries - 1).copies = f"out.{parent}", f"out.{node}"
    draft.files["tree.dag"] = "\n".join([*lines, ""]).encode()
    draft.command = (f"condor_submit_dag -append '+ChaosTag = {manager.tag}' "
                     f"-append 'log = {draft.log}' tree.dag")


# Each with its weight.
KINDS: dict[Callable[[Draft], None], int] = {
    plain: 6, limited: 1, factory: 1, transferring: 4, bulky: 1, lasting: 3, streamed: 1,
    standard: 2, local: 1, retried: 1, held: 2, vacated: 1, removed: 2, dag: 2,
    contained: 2, visited: 1,
}
