"""Hosts in namespaces of their own, joined by a router, that share no files but the programs."""

import itertools
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.accounts import CALLER
from tests.support.pool import faults_in, stop_master
from tests.support.processes import Process
from tests.support.programs import CHECKOUT, discard, programs, scratch_folder
from tests.support.shell import Shell, bare_environment

# Where each folder of a host's own is mounted.
PRIVATE = {"etc": "/etc", "lib": "/var/lib", "log": "/var/log", "home": "/home", "root": "/root"}
SERVICE_UID = 47100

Way = tuple[str | None, str | None]  # from a host to a host; None is any


class Host:
    """Lasts as long as a process that waits for the end of its input."""

    def __init__(self, network: "Network", name: str) -> None:
        self.name = name
        self.dir = network.root / name
        self.shell = network.shell
        self.holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-c", "echo; read -r end"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout and self.holder.stdout.readline()
        self.enter = ["nsenter", "--net", "--uts", "--mount", f"--target={self.holder.pid}"]

    def words(self, script: str, user: str = "root") -> list[str]:
        home = "/root" if user == "root" else f"/home/{user}"
        return [*self.enter, "setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups",
                "env", f"HOME={home}", "sh", "-ec", f"cd\n{script}"]

    def out(self, script: str, user: str = "root") -> str:
        """What a script prints, which has to succeed."""
        return self.shell.out(self.words(script, user))

    def refusal(self, script: str, user: str = "root") -> str:
        return self.shell.refusal(self.words(script, user))

    def stop_daemons(self) -> None:
        path = self.dir / "root" / "master.pid"
        if path.exists() and (master := Process.find(int(path.read_text()))):
            stop_master(master)

    def close(self) -> None:
        try:
            self.stop_daemons()
        finally:
            self.holder.communicate()
        faults = faults_in(self.dir / "lib" / "condor" / "log")
        assert not faults, "\n".join(faults)


class Network:
    """Host number N is 10.0.N.2 and fd00:N::2. `ssh` and `systemctl` are stand-ins."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.root = scratch_folder("network")
        environment = bare_environment(CALLER, self.root, programs())
        environment["PATH"] = f"{self.root}/bin:{environment['PATH']}:/usr/sbin:/sbin"
        self.shell = Shell(CALLER, self.root, environment)
        self.hosts: dict[str, Host] = {}
        self.priorities = itertools.cycle(range(1, 30_000))  # they tell like rules apart
        self.stack = ExitStack()
        self.stack.callback(discard, self.root)

    def __enter__(self) -> "Network":
        with ExitStack() as failure:
            failure.push(self.stack)
            self.router = Host(self, "router")
            self.stack.callback(self.router.close)
            self.shell.out([*self.router.enter, "sh", "-ec", """
                echo 1 > /proc/sys/net/ipv4/ip_forward
                echo 1 > /proc/sys/net/ipv6/conf/all/forwarding
                echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad"""])
            self.shell.script("bin/systemctl", """
                [ "$*" = "enable --now condor" ] && exec condor_master -pidfile /root/master.pid
            """)
            self.shell.script("bin/ssh", f'host=$1; shift; exec {self.root}/"$host"/enter "$@"')
            failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    def number(self, name: str) -> int:
        return self.names.index(name) + 1

    def route(self, script: str) -> str:
        """Runs a script on the router."""
        return self.shell.out([*self.router.enter, "sh", "-ec", script])

    @contextmanager
    def cut(self, *ways: Way) -> Iterator[None]:
        """The router drops what goes each of these ways, and tells nobody."""
        priority = f"priority {next(self.priorities)}"

        def rules(verb: str) -> str:
            lines = []
            for source, target in ways:
                for family, address in (("-4", "10.0.{}.2"), ("-6", "fd00:{}::2")):
                    ends = [f"{word} {address.format(self.number(name))}"
                            for word, name in (("from", source), ("to", target)) if name]
                    lines.append(f"ip {family} rule {verb} {priority} {' '.join(ends)} blackhole")
            return "\n".join(lines)

        self.route(rules("add"))
        try:
            yield
        finally:
            self.route(rules("delete"))

    def add(self, name: str, users: dict[str, int], has_ipv4: bool = True) -> Host:
        """A host as the package leaves it, with those accounts."""
        host = self.hosts[name] = Host(self, name)
        self.stack.callback(host.close)
        self.furnish(host, users)
        n = self.number(name)
        self.route(f"""
            ip link add to{n} type veth peer name eth0 netns {host.holder.pid}
            ip address add 10.0.{n}.1/24 dev to{n}
            ip address add fd00:{n}::1/64 dev to{n} nodad
            ip link set to{n} up""")
        mounts = "\n".join(f"mount --bind {host.dir}/{folder} {place}"
                           for folder, place in PRIVATE.items())
        ipv4 = f"ip address add 10.0.{n}.2/24 dev eth0; ip route add default via 10.0.{n}.1"
        self.shell.out([*host.enter, "sh", "-ec", f"""
            echo {name} > /proc/sys/kernel/hostname
            echo 0 > /proc/sys/net/ipv6/conf/eth0/accept_dad
            ip link set lo up
            ip link set eth0 up
            ip address add fd00:{n}::2/64 dev eth0 nodad
            ip route add ::/0 via fd00:{n}::1
            {ipv4 if has_ipv4 else ""}
            [ ! -d /run/nscd ] || mount -t tmpfs none /run/nscd
            {mounts}"""])
        return host

    def furnish(self, host: Host, users: dict[str, int]) -> None:
        files = Shell(CALLER, host.dir, {})
        accounts = {"root": 0, "condor": SERVICE_UID, **users}
        for folder in (*PRIVATE, "etc/condor/config.d", "lib/condor"):
            files.mkdir(folder)
        for user, uid in users.items():
            home = files.mkdir(Path("home") / user)
            home.chmod(0o700)
            shutil.chown(home, uid, uid)
        files.write("etc/passwd", "".join(
            f"{user}:x:{uid}:{uid}::{'/home/' + user if uid else '/root'}:/bin/sh\n"
            for user, uid in accounts.items()))
        files.write("etc/group", "".join(f"{user}:x:{uid}:\n" for user, uid in accounts.items()))
        files.write("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
        files.write("etc/host.conf", "multi on\n")
        files.write("etc/hosts", "".join(
            f"10.0.{n}.2 {name}\nfd00:{n}::2 {name}\n" for n, name in enumerate(self.names, 1)))
        files.write("etc/condor/condor_config", (CHECKOUT / "etc" / "condor_config").read_bytes())
        files.script("enter", f'exec {shlex.join(host.enter)} "$@"')
