"""Speaking to daemons without the commands: raw frames, tokens, and a relay that can cheat."""

import base64
import contextlib
import hashlib
import hmac
import json
import os
import re
import select
import socket
import struct
import subprocess
import threading
from collections.abc import Callable

from tests.support.accounts import Account
from tests.support.pool import Pool
from tests.support.waiting import DEADLINE

HELLO = 'Command="hello"\nVersion=1\n\n'


def frame(text: str | bytes) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return struct.pack(">I", len(data)) + data


def port_of(pool: Pool) -> int:
    found = re.search(r":(\d+)>", (pool.dir / "run" / "address").read_text())
    assert found
    return int(found[1])


def connect(pool: Pool, daemon: str, account: Account | None = None) -> socket.socket:
    made = socket.socket(socket.AF_UNIX)
    made.settimeout(DEADLINE)
    caller = os.geteuid()
    os.seteuid((account or pool.account).uid)
    try:
        made.connect(str(pool.dir / "run" / f"{daemon}.sock"))
    finally:
        os.seteuid(caller)
    return made


class Connection:
    """To a daemon's Unix socket, as that account. It has said hello."""

    def __init__(self, pool: Pool, daemon: str, account: Account | None = None) -> None:
        self.socket = connect(pool, daemon, account)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(frame(HELLO))
        assert "hello" in (self.receive() or "")

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.input.close()
        self.socket.close()

    def receive(self) -> str | None:
        """The next frame, or None once the daemon has hung up."""
        with contextlib.suppress(ConnectionResetError):
            if prefix := self.input.read(4):
                (length,) = struct.unpack(">I", prefix)
                return self.input.read(length).decode(errors="surrogateescape")
        return None

    def send(self, command: str, header: str = "", body: str = "") -> None:
        self.socket.sendall(frame(f'Command="{command}"\nId=1\n{header}\n{body}'))

    def call(self, command: str, header: str = "", body: str = "") -> str:
        """Sends a request, and returns the first frame of its answer."""
        self.send(command, header, body)
        reply = self.receive()
        assert reply is not None
        return reply

    def ask(self, command: str, header: str = "") -> str | None:
        """Sends a request, and returns the last frame of its answer; None if it was hung up on."""
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            self.send(command, header)
        while (reply := self.receive()) and ("ReplyTo=" not in reply or "More=true" in reply):
            pass
        return reply

    def is_hung_up_on(self) -> bool:
        return all("Error" in reply for reply in iter(self.receive, None))


class TlsConnection(Connection):
    """To the pool's port with a token, through OpenSSL's own client."""

    def __init__(self, pool: Pool, daemon: str, token: str, port: int = 0) -> None:
        self.dial(pool, daemon, token, port)
        if "hello" not in (self.receive() or ""):
            self.__exit__()
            raise ConnectionRefusedError(f"the {daemon} did not take the token")
        self.socket.sendall(frame(HELLO))

    def dial(self, pool: Pool, daemon: str, token: str, port: int) -> None:
        identity, signature = token.rsplit(".", 1)
        self.socket, far_end = socket.socketpair()
        self.socket.settimeout(DEADLINE)
        with far_end:
            self.client = subprocess.Popen(
                ["openssl", "s_client", "-quiet", "-tls1_3", "-no-CAfile", "-no-CApath",
                 "-connect", f"127.0.0.1:{port or port_of(pool)}", "-servername", daemon,
                 "-ciphersuites", "TLS_AES_128_GCM_SHA256", "-psk_identity", identity,
                 "-psk", base64.urlsafe_b64decode(f"{signature}=").hex()],
                stdin=far_end.fileno(), stdout=far_end.fileno(), stderr=subprocess.DEVNULL)
        self.input = self.socket.makefile("rb")

    def __exit__(self, *_: object) -> None:
        self.client.kill()
        self.client.wait()
        super().__exit__()


class Line(TlsConnection):
    """A claim's connection for files, which carries records."""

    HEAD = struct.Struct(">cIqI")

    def __init__(self, pool: Pool, claim: str, token: str) -> None:
        self.dial(pool, f"claim-{claim}.files", token, 0)

    def put(self, kind: bytes, code: int = 0, amount: int = 0, data: bytes = b"") -> None:
        self.socket.sendall(self.HEAD.pack(kind, code, amount, len(data)) + data)

    def get(self) -> tuple[bytes, bytes]:
        """The next record's type and bytes."""
        kind, _, _, length = self.HEAD.unpack(self.input.read(self.HEAD.size))
        return kind, self.input.read(length)


def signing_key(pool: Pool) -> bytes:
    """HKDF with SHA-256, of one block."""
    material = (pool.dir / "passwords.d" / "POOL").read_bytes()
    return hmac.digest(hmac.digest(b"htcondor", material, "sha256"), b"master jwt\x01", "sha256")


def make_token(key: bytes, algorithm: str = "HS256", header: dict[str, object] | None = None,
               **payload: object) -> str:
    def encode(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    usual: dict[str, object] = {"alg": algorithm, "kid": "POOL"}
    parts = (usual | (header or {}), payload)
    identity = ".".join(encode(json.dumps(part).encode()) for part in parts)
    return f"{identity}.{encode(hmac.new(key, identity.encode(), hashlib.sha256).digest())}"


class Relay:
    """Passes one connection on to a loopback port, with the client's bytes put through `alter`.

    `alter` gets each piece with its number. `seen` is all that passed, in both directions.
    """

    def __init__(self, port: int, alter: Callable[[int, bytes], bytes]) -> None:
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(DEADLINE)
        self.port = self.listener.getsockname()[1]
        self.seen = b""
        self.thread = threading.Thread(target=self.serve, args=(port, alter))

    def __enter__(self) -> "Relay":
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.thread.join()
        self.listener.close()

    def serve(self, port: int, alter: Callable[[int, bytes], bytes]) -> None:
        count = 0
        with contextlib.suppress(OSError), self.listener.accept()[0] as client, \
                socket.create_connection(("127.0.0.1", port)) as server:
            while ready := select.select([client, server], [], [], DEADLINE)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                self.seen += data
                if ready[0] is server:
                    client.sendall(data)
                else:
                    server.sendall(alter(count, data))
                    count += 1
