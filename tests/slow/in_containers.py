"""Runs the tests of plain jobs, as they are, with every job in a container.

    python3 -m tests.slow.in_containers apptainer|bwrap [PYTEST'S ARGUMENTS]

Each submit file gets a container_image, and SINGULARITY_JOB catches the jobs that are submitted in
other ways. The image is empty. It is given the host's /usr, and the pool's own folder, through
which tests and their jobs signal each other. There is no PID namespace, since the tests follow
processes by the ids that those print.
"""

import os
import sys

import pytest

from tests.support import pool
from tests.support.containers import MARKER, make_skeleton, runtime_config
from tests.support.programs import CHECKOUT, discard, programs, scratch_folder
from tests.support.user import User

TOPICS = ["life_cycle", "transfer", "transfer_failures", "containment", "checkpoints", "streams",
          "chirp", "gpus", "tail"]


class InContainers:
    def __init__(self, runtime, image):
        config = runtime_config(runtime) or sys.exit(f"{runtime} is not installed")
        pool.BASE_CONFIG += config + "\n".join([
            "SINGULARITY_JOB = true", f'SINGULARITY_IMAGE_EXPR = "{image}"',
            f'SINGULARITY_BIND_EXPR = "/usr:/usr:ro /etc/alternatives {programs()} $Fp(LOCAL_DIR)"',
            "SINGULARITY_USE_PID_NAMESPACES = false", ""])
        lines = f"container_image = {image}\ntransfer_container = false"
        plain_submit = User.submit
        User.submit = lambda user, *parts, **more: plain_submit(user, lines, *parts, **more)

    def pytest_sessionstart(self):
        with pool.Pool() as running:
            user = User(running)
            job = user.submit(f"shell = test -e {MARKER}", "queue")
            assert user.finishes(job)["ExitCode"] == 0, "jobs do not run in the image"


def main(runtime, *arguments):
    folder = scratch_folder("image")
    files = [str(CHECKOUT / f"tests/pool/test_{topic}.py") for topic in TOPICS]
    os.umask(0o022)
    try:
        return pytest.main(["-q", *files, *arguments],
                           [InContainers(runtime, make_skeleton(folder / "image"))])
    finally:
        discard(folder)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
