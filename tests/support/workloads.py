"""Jobs whose true use of memory is known. Run as: workloads.py KIND SIZE [GATE].

Each prints its true peak in KiB, its CPU seconds, and the time at which it read those. Those that
linger keep their memory until the file GATE exists.
"""

import mmap
import os
import re
import resource
import sys
import time

MB = 1 << 20


def own_kib() -> int:
    """What the interpreter itself holds."""
    with open("/proc/self/status", encoding="utf-8") as status:
        return int(re.findall(r"RssAnon:\s*(\d+)", status.read())[0])


def share_kib(pid: int) -> int:
    with open(f"/proc/{pid}/smaps_rollup", encoding="utf-8") as shares:
        return sum(map(int, re.findall(r"Pss_(?:Anon|Shmem):\s*(\d+)", shares.read())))


def take(megabytes: int, flags: int = mmap.MAP_PRIVATE) -> mmap.mmap:
    memory = mmap.mmap(-1, megabytes * MB, flags)
    for offset in range(0, len(memory), mmap.PAGESIZE):
        memory[offset] = 1
    return memory


def linger() -> None:
    while not os.path.exists(sys.argv[3]):
        time.sleep(0.05)


def single(megabytes: int) -> int:
    with take(megabytes):
        linger()
        return own_kib()


def tree(megabytes: int) -> int:
    """Half is inherited and a quarter is shared memory. Four children own the last quarter."""
    inherited, shared = take(megabytes // 2), take(megabytes // 4, mmap.MAP_SHARED)
    ready, done = os.pipe(), os.pipe()
    children = []
    for _ in range(4):
        if (pid := os.fork()) == 0:
            os.close(done[1])
            with take(megabytes // 16):
                assert all(shared[::mmap.PAGESIZE]) and all(inherited[::mmap.PAGESIZE])
                os.write(ready[1], b".")
                os.read(done[0], 1)
            os._exit(0)
        children.append(pid)
        os.read(ready[0], 1)
    linger()
    truth = sum(map(share_kib, [os.getpid(), *children]))
    os.close(done[1])
    for pid in children:
        os.waitpid(pid, 0)
    return truth


def reader(megabytes: int) -> int:
    """Reads the file `big`, from the disk, through a buffer of that size."""
    with take(megabytes) as buffer, open("big", "rb", buffering=0) as big:
        os.posix_fadvise(big.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        while big.readinto(buffer):
            pass
        linger()
        return own_kib()


def spike(megabytes: int) -> int:
    time.sleep(1.2)
    with take(megabytes):
        time.sleep(0.2)
        truth = own_kib()
    time.sleep(0.3)
    return truth


def busy(seconds: int) -> int:
    """Computes for that many seconds, half of them in a child."""
    pid = os.fork()
    while time.process_time() < seconds / 2:
        pass
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    return own_kib()


if __name__ == "__main__":
    kinds = {kind.__name__: kind for kind in (single, tree, reader, spike, busy)}
    peak = kinds[sys.argv[1]](int(sys.argv[2]))
    now = time.time()
    both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(peak, sum(usage.ru_utime + usage.ru_stime for usage in both), now, flush=True)
    os._exit(0)
