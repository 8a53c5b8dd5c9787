"""Container images that the tests build, the runtimes for them, and a registry on loopback."""

import contextlib
import functools
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import socket
import subprocess
import tarfile
import tempfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tests.support.waiting import eventually

# As packaging/unpack-test-programs.sh has it.
UNPACKED = (Path("/var/cache") if os.geteuid() == 0 else Path.home() / ".cache") / (
    "kuntur-test-programs")

TOOLS = "sh cat df env id ls sleep stty".split()
MARKER = "/etc/kuntur-image"  # only the images have it
OCI = "application/vnd.oci.image."


def find_program(name: str) -> Path | None:
    folders = [UNPACKED, UNPACKED / "apptainer/bin", *os.get_exec_path(), "/usr/sbin"]
    found = shutil.which(name, path=":".join(map(str, folders)))
    return Path(found) if found else None


def runtime_config(runtime: str) -> str | None:
    """Gives a pool only `apptainer` or only `bwrap`. None if the machine lacks it."""
    knobs = {"apptainer": "SINGULARITY", "bwrap": "BUBBLEWRAP"}
    path = find_program(runtime)
    lines = [f"{knob} = {path if name == runtime else ''}\n" for name, knob in knobs.items()]
    return "".join(lines) if path else None


def make_skeleton(folder: Path) -> Path:
    """An image with no programs. A pool can bind the host's /usr into it."""
    for name in "dev etc proc sys tmp usr/bin usr/lib usr/lib64 var/tmp".split():
        (folder / name).mkdir(parents=True)
    for name in ("bin", "lib", "lib64", "sbin"):
        (folder / name).symlink_to(f"usr/{name}")
    (folder / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (folder / "etc/group").write_text("root:x:0:\n")
    (folder / MARKER[1:]).write_text("first\n")
    return folder


@functools.cache
def tools_and_libraries() -> list[str]:
    tools = [f"/bin/{name}" for name in TOOLS]
    needs = subprocess.run(["ldd", *tools], capture_output=True, text=True, check=True).stdout
    return tools + sorted(set(re.findall(r"(/\S+) \(0x", needs)))


def make_image(folder: Path) -> Path:
    """An image with a shell and a few tools, copied from the host."""
    make_skeleton(folder)
    for path in tools_and_libraries():
        (folder / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path[1:])
    return folder


def make_sif(image: Path, sif: Path) -> Path:
    apptainer = find_program("apptainer")
    assert apptainer is not None
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([apptainer, "--silent", "build", "--force", sif, image], check=True,
                       env={"PATH": f"{apptainer.parent}:/usr/bin:/bin", "HOME": home,
                            "APPTAINER_CONFIGDIR": home, "APPTAINER_CACHEDIR": home})
    return sif


def digest_of(blob: bytes) -> str:
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"


class Registry:
    def __init__(self, address: str, log: Path) -> None:
        self.address = address
        self.log = log

    def send(self, method: str, url: str, body: bytes, kind: str) -> Any:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(url, body, {"Content-Type": kind}, method=method)
        with opener.open(request) as answer:
            return answer.headers

    def push_blob(self, name: str, blob: bytes, kind: str) -> dict[str, Any]:
        raw = "application/octet-stream"
        place = self.send("POST", f"http://{self.address}/v2/{name}/blobs/uploads/", b"", raw)
        self.send("PUT", f"{place['Location']}&digest={digest_of(blob)}", blob, raw)
        return {"mediaType": OCI + kind, "size": len(blob), "digest": digest_of(blob)}

    def push(self, name: str, image: Path, **config: list[str]) -> str:
        """Pushes a folder, with Docker's Entrypoint, Cmd and Env. Returns its full name."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(image, ".")
        layer = archive.getvalue()
        machine = os.uname().machine
        about = {"architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine),
                 "os": "linux", "config": config,
                 "rootfs": {"type": "layers", "diff_ids": [digest_of(layer)]}}
        manifest = {
            "schemaVersion": 2, "mediaType": f"{OCI}manifest.v1+json",
            "config": self.push_blob(name, json.dumps(about).encode(), "config.v1+json"),
            "layers": [self.push_blob(name, gzip.compress(layer, 1), "layer.v1.tar+gzip")]}
        self.send("PUT", f"http://{self.address}/v2/{name}/manifests/latest",
                  json.dumps(manifest).encode(), f"{OCI}manifest.v1+json")
        return f"{self.address}/{name}"

    def pulls(self, name: str) -> int:
        """How often its layer and its configuration have been fetched."""
        return self.log.read_text().count(f'"GET /v2/{name}/blobs/') // 2


@contextlib.contextmanager
def running_registry(program: Path, folder: Path) -> Iterator[Registry]:
    def answers() -> bool:
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    # It holds the port until the registry is about to take it.
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        (folder / "registry.yml").write_text(json.dumps({
            "version": "0.1", "log": {"level": "error"}, "http": {"addr": f"127.0.0.1:{port}"},
            "storage": {"filesystem": {"rootdirectory": str(folder / "registry")}}}))
    with open(folder / "registry.log", "wb") as log, subprocess.Popen(
            [program, "serve", folder / "registry.yml"], stdout=log, stderr=log) as server:
        try:
            eventually(answers)
            yield Registry(f"127.0.0.1:{port}", folder / "registry.log")
        finally:
            server.kill()
