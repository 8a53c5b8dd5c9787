"""Speaking HTCondor's protocol by hand, to send what its own programs never would."""

import base64
import contextlib
import hashlib
import hmac
import os
import re
import socket
import struct

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.support.accounts import Account
from tests.support.pool import Pool
from tests.support.programs import CHECKOUT
from tests.support.waiting import DEADLINE
from tests.support.wire import port_of

FS, TOKEN = 4, 2048
QUERY_SLOTS, ACT, QUERY_JOBS, MANAGE = 5, 478, 516, 1112
SALT = bytes.fromhex("".join(re.findall(
    r'"([0-9a-f]{64})"', (CHECKOUT / "daemons" / "cedar" / "secrets.c").read_text())))

# Bytes go as they are, and a dictionary is an ad, with the text of each expression.
Field = int | str | bytes | dict[str, str]


def encode(*fields: Field, sealed: bool = False) -> bytes:
    data = b""
    for field in fields:
        if isinstance(field, int):
            data += struct.pack(">q", field)
        elif isinstance(field, str):
            text = field.encode() + b"\0"
            data += (encode(len(text)) if sealed else b"") + text
        elif isinstance(field, dict):
            lines = [f"{name} = {value}" for name, value in field.items()]
            data += encode(len(lines), *lines, "", "", sealed=sealed)
        else:
            data += field
    return data


def packet(data: bytes, is_last: bool = True) -> bytes:
    return struct.pack(">?I", is_last, len(data)) + data


def derive(secret: bytes, salt: bytes, label: bytes) -> bytes:
    return hmac.digest(hmac.digest(salt, secret, "sha256"), label + b"\x01", "sha256")


def string_in(message: bytes, name: str) -> str:
    found = re.search(f'{name} = "(.*?)"\0'.encode(), message, re.DOTALL)
    return found[1].decode() if found else ""


class Caller:
    """One connection to a daemon behind the pool's port."""

    def __init__(self, pool: Pool, daemon: str = "schedd") -> None:
        self.socket = socket.create_connection(("127.0.0.1", port_of(pool)), DEADLINE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(packet(encode(75, daemon, "a test", -1, 0)))
        self.key: AESGCM | None = None
        self.own_half = ec.generate_private_key(ec.SECP256R1())
        self.other_half = b""
        self.clear = {"out": b"", "in": b""}
        self.nonces = {"out": os.urandom(16), "in": b""}
        self.counts = {"out": 0, "in": 0}

    def __enter__(self) -> "Caller":
        return self

    def __exit__(self, *_: object) -> None:
        self.input.close()
        self.socket.close()

    def next_seal(self, way: str, header: bytes) -> tuple[bytes, bytes]:
        """The nonce of that way's next packet, and what else its tag covers."""
        first, count = self.nonces[way], self.counts[way]
        self.counts[way] += 1
        ways = [] if count else [way, "in" if way == "out" else "out"]
        number = (int.from_bytes(first[:4], "big") + count) % 2**32
        return (number.to_bytes(4, "big") + first[4:],
                b"".join(hashlib.sha256(self.clear[each]).digest() for each in ways) + header)

    def wrap(self, data: bytes, is_last: bool = True) -> bytes:
        if self.key is None:
            self.clear["out"] += packet(data, is_last)
            return packet(data, is_last)
        start = b"" if self.counts["out"] else self.nonces["out"]
        header = struct.pack(">?I", is_last, len(start) + len(data) + 16)
        nonce, covered = self.next_seal("out", header)
        return header + start + self.key.encrypt(nonce, data, covered)

    def send(self, *fields: Field) -> None:
        data, size = encode(*fields, sealed=self.key is not None), 1 << 19
        with contextlib.suppress(ConnectionError):
            for start in range(0, len(data), size):
                self.socket.sendall(self.wrap(data[start:start + size], start + size >= len(data)))

    def receive(self) -> bytes:
        """The next message, which is empty once the daemon has hung up."""
        message = b""
        with contextlib.suppress(ConnectionResetError):
            while header := self.input.read(5):
                data = self.input.read(struct.unpack(">I", header[1:])[0])
                if self.key is None:
                    self.clear["in"] += header + data
                else:
                    if not self.counts["in"]:
                        self.nonces["in"], data = data[:16], data[16:]
                    nonce, covered = self.next_seal("in", header)
                    data = self.key.decrypt(nonce, data, covered)
                message += data
                if header[0]:
                    return message
        return b""

    def ask(self, *fields: Field) -> bytes:
        self.send(*fields)
        return self.receive()

    def number(self, *fields: Field) -> int:
        """The first field of the answer."""
        return int.from_bytes(self.ask(*fields)[:8], "big", signed=True)

    def open(self, command: int, **more: str) -> bytes:
        """Names the command, and returns the daemon's policy."""
        point = self.own_half.public_key().public_bytes(Encoding.X962,
                                                        PublicFormat.UncompressedPoint)
        policy = self.ask(60010, {"Command": str(command),
                                  "ECDHPublicKey": f'"{base64.b64encode(point).decode()}"'} | more)
        self.other_half = base64.b64decode(string_in(policy, "ECDHPublicKey"))
        return policy

    def ask_for_folder(self) -> str:
        assert self.number(FS) == FS
        return self.receive()[:-1].decode()

    def show_folder(self, account: Account) -> None:
        path = self.ask_for_folder()
        os.mkdir(path, 0o700)
        try:
            os.chown(path, account.uid, account.gid)
            assert self.number(0) == 0
        finally:
            os.rmdir(path)

    def show_token(self, token: str) -> None:
        identity, signature = token.rsplit(".", 1)
        key = derive(base64.urlsafe_b64decode(f"{signature}="), SALT + identity.encode(),
                     b"master ka")
        assert self.number(TOKEN) == TOKEN
        challenge = self.ask(0, 4, "root", identity, 256, os.urandom(256))[-284:-28]
        self.send(0, 4, "root", 256, challenge.ljust(256), 20,
                  hmac.digest(key, b"root\0" + challenge, "sha1"))

    def seal(self) -> bool:
        """False if the daemon has hung up instead."""
        if not self.receive():
            return False
        other = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), self.other_half)
        self.key = AESGCM(derive(self.own_half.exchange(ec.ECDH(), other), b"htcondor", b"keygen"))
        return True

    def introduce(self, command: int, proof: Account | str) -> bool:
        self.open(command)
        if isinstance(proof, str):
            self.show_token(proof)
        else:
            self.show_folder(proof)
        return self.seal()

    def enter(self, command: int, proof: Account | str) -> str:
        """The whole handshake. Returns the daemon's verdict, or "" if it gave none."""
        return string_in(self.receive(), "ReturnCode") if self.introduce(command, proof) else ""
