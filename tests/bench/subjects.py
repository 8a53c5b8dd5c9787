"""The schedulers that are measured, and how each is configured."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.accounts import Site, made_up_site
from tests.support.programs import programs

CPUS = 8

# For both. DOCKER is empty so that no startd probes for it.
COMMON = f"""
NUM_CPUS = {CPUS}
MEMORY = 8192
ENABLE_IPV6 = false
USE_SHARED_PORT = false
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
ALLOW_ADMINISTRATOR = *
MAIL = /bin/true
RUNBENCHMARKS = false
BASE_CGROUP =
DOCKER =
"""

# HTCondor as an expert would set it up for short jobs. Its job queue is still synced.
TUNED = """
NEGOTIATOR_INTERVAL = 1
NEGOTIATOR_CYCLE_DELAY = 0
NEGOTIATOR_MIN_INTERVAL = 0
NEGOTIATOR_CONSIDER_PREEMPTION = false
NEGOTIATOR_DEBUG =
SCHEDD_MIN_INTERVAL = 0
SCHEDD_INTERVAL_TIMESLICE = 0.25
CLAIM_PARTITIONABLE_LEFTOVERS = true
CLAIM_WORKLIFE = -1
SLOT_TYPE_1 = cpus=1
SLOT_TYPE_1_PARTITIONABLE = false
NUM_SLOTS_TYPE_1 = $(NUM_CPUS)
JOB_START_COUNT = 1000
JOB_START_DELAY = 0
JOB_STOP_COUNT = 1000
JOB_IS_FINISHED_COUNT = 1000
ENABLE_URL_TRANSFERS = false
STARTD_HISTORY =
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
DAGMAN_MAX_SUBMITS_PER_INTERVAL = 1000
DAGMAN_AGGRESSIVE_SUBMIT = true
DAGMAN_MAX_JOBS_IDLE = 0
"""


@dataclass(frozen=True)
class Subject:
    name: str
    programs: Path
    config: str
    rest: float = 1.0  # seconds of quiet after which its pool starts a job as fast as it ever does
    site: Site | None = None  # of a system pool


def kuntur() -> Subject:
    return Subject("kuntur", programs(), COMMON)


def kuntur_system() -> Subject:
    """As root starts it: each job has its cgroups and mounts."""
    site = made_up_site()
    identity = f"CONDOR_IDS = {site.service.uid}.{site.service.gid}\n"
    return Subject("kuntur", programs(), COMMON.replace("BASE_CGROUP =\n", identity), site=site)


def htcondor(tuned: bool) -> Subject:
    """Unpacks it on first use, in $HTCONDOR_ROOT or a cache that the pool's account can read."""
    cache = Path("/var/cache") if os.geteuid() == 0 else Path.home() / ".cache"
    root = Path(os.environ.get("HTCONDOR_ROOT") or cache / "kuntur-bench-htcondor").resolve()
    subprocess.run([Path(__file__).with_name("unpack-htcondor.sh"), root], check=True)
    config = COMMON + (f"RELEASE_DIR = {root}/usr\nLIB = {root}/usr/lib/condor\n"
                       f"LIBEXEC = {root}/usr/libexec/condor\n")
    if tuned:
        return Subject("htcondor-tuned", root / "bin", config + TUNED)
    return Subject("htcondor-default", root / "bin", config, rest=21)  # its cycles are 20 s apart
