"""Six hosts that share no files, made a pool by the commands of docs/cluster.md."""

import re
import shutil

import pytest

from tests.support.network import Network
from tests.support.programs import CHECKOUT
from tests.support.waiting import eventually

USERS = {"ana": 47101, "ben": 47102, "cleo": 47103}
SLOT_ACCOUNTS = {"slot1": 47111, "slot2": 47112}
ACCESS_POINTS = ["access", "access2"]
# The second has only IPv6. The third can only connect outwards, and knows none of the users.
NODES = ["node1", "node2", "node3"]

GUIDE = (CHECKOUT / "docs" / "cluster.md").read_text()
MANAGER_STEPS, ACCESS_STEPS, EXECUTE_STEPS, FIRST_JOB = re.findall(
    r"^```console\n(.*?)^```", GUIDE, re.S | re.M)


def follow(network, steps):
    """Gives what the last step printed."""
    for line in steps.splitlines():
        user, host, command = re.fullmatch(r"(\w+)@(\w+)[#$] (.*)", line).groups()
        printed = network.hosts[host].out(command, user)
    return printed


@pytest.fixture(scope="module")
def network(site):
    with Network(["manager", *ACCESS_POINTS, *NODES]) as network:
        for name in network.names:
            network.add(name, SLOT_ACCOUNTS if name == "node3" else USERS, name != "node2")
        n = network.number("node3")
        for family, address in (("-4", f"10.0.{n}.2"), ("-6", f"fd00:{n}::2")):
            network.route(f"""
                ip {family} rule add priority 1 to {address} ipproto tcp sport 9618 lookup main
                ip {family} rule add priority 2 to {address} ipproto tcp prohibit""")
        for name in NODES:
            network.hosts[name].out(
                "printf 'NUM_CPUS = 2\\nMEMORY = 2048\\n' > /etc/condor/config.d/20-size.conf")
        network.hosts["node3"].out(
            "printf 'UID_DOMAIN = elsewhere\\nSLOT_ACCOUNTS = slot1, slot2\\n'"
            " > /etc/condor/config.d/30-guests.conf")

        follow(network, MANAGER_STEPS)
        for name in ACCESS_POINTS:
            follow(network, re.sub(r"(?<=@)access|(?<=ssh )access", name, ACCESS_STEPS))
        make_token, join = EXECUTE_STEPS.split("\n", 1)
        follow(network, make_token)
        for name in NODES:
            follow(network, join.replace("node1", name))
        eventually(lambda: sorted(network.hosts["access"].out("condor_status -af Machine", "ana")
                                  .split()) == NODES)
        yield network


def test_first_job_of_the_guide(network):
    assert follow(network, FIRST_JOB).strip() in NODES


def test_one_port_on_a_manager_or_access_point_and_none_elsewhere(network):
    for name, host in network.hosts.items():
        # A starter serves chirp on loopback, which no other host reaches.
        listeners = [line.split()[3] for line in host.out("ss -Hltn").splitlines()]
        ports = [at.rsplit(":")[-1] for at in listeners if not at.startswith("127.0.0.1:")]
        assert ports == ([] if name in NODES else ["9618"])
        assert (host.out("ls /var/lib/condor/passwords.d") == "") == (name in NODES)
    for name, is_reachable in (("node1", True), ("node3", False)):
        said = network.hosts["access"].refusal(f"condor_ping -type master -address {name}:9618")
        assert ("Connection refused" in said) == is_reachable, said


def test_users_of_both_access_points_transfer_files_to_every_node(network):
    submitters = [("access", "ana"), ("access", "ben"), ("access2", "cleo")]
    for name, user in submitters:
        network.hosts[name].out(f"""
            echo "from {user}" > input
            printf '#!/bin/sh\\necho $(cat input) on $(hostname) as $(id -un) > result\\n' > job.sh
            chmod +x job.sh
            condor_submit executable=job.sh transfer_input_files=input log=jobs.log \\
                'transfer_output_remaps="result=result.$(node)"' \\
                'requirements=Machine == "$(node)"' -queue node in {" ".join(NODES)}""", user)
    for name, user in submitters:
        results = network.hosts[name].out("condor_wait jobs.log > /dev/null; cat result.*", user)
        assert re.fullmatch(f"from {user} on node1 as {user}\nfrom {user} on node2 as {user}\n"
                            f"from {user} on node3 as slot[12]\n", results)
    assert sorted(network.hosts["access2"].out("condor_status -schedd -af Name", "cleo")
                  .split()) == ACCESS_POINTS
    assert network.hosts["access2"].out("condor_q -global -allusers -af Owner", "cleo") == ""


def test_dag_passes_a_file_from_node_to_node(network):
    access = network.hosts["access2"]
    access.out("""
        printf '#!/bin/sh\\nhostname >> trail\\n' > step.sh
        chmod +x step.sh
        : > trail
        printf '%s\\n' 'executable = step.sh' 'transfer_input_files = trail' \\
            'transfer_output_files = trail' 'requirements = Machine == "$(JOB)"' queue > step.sub
        printf '%s\\n' 'JOB node1 step.sub' 'JOB node2 step.sub' 'JOB node3 step.sub' \\
            'PARENT node3 CHILD node2' 'PARENT node2 CHILD node1' > chain.dag
        condor_submit_dag chain.dag
        condor_wait chain.dag.dagman.log""", "ben")
    assert access.out("cat trail", "ben").split() == ["node3", "node2", "node1"]


def test_guests_run_apart_and_cannot_signal_or_read_each_other(network):
    access, node = network.hosts["access"], network.hosts["node3"]
    submit = "condor_submit 'requirements=Machine == \"node3\"' log=apart.log"
    access.out(f"{submit} executable=/bin/sleep arguments=600 -queue 1", "ana")
    pid = eventually(lambda: node.out("condor_who -af JobPid").replace("undefined", "").strip())
    startd = node.out("cat /root/master.pid").strip()
    access.out(f"""
        printf '%s\\n' '#!/bin/sh' 'id -un' 'kill -0 {pid} {startd}' 'ls /proc/{pid}/cwd/' \\
            'cat /var/lib/condor/tokens.d/host' > pry.sh
        chmod +x pry.sh
        {submit} executable=pry.sh output=who error=said -queue 1
        condor_wait apart.log""", "ben")
    said = access.out("cat said", "ben")
    assert (said.count("not permitted"), said.count("Permission denied")) == (2, 2), said
    assert {access.out("cat who", "ben"), node.out(f"stat -c %U /proc/{pid}")} == {
        "slot1\n", "slot2\n"}
    access.out("condor_rm -all", "ana")


def test_filesystem_domain_decides_whether_files_are_used_in_place(network):
    access = network.hosts["access"]
    shared = network.shell.mkdir("shared")
    shutil.chown(shared, USERS["ana"])
    for name in ("access", "node1"):
        network.hosts[name].out("echo 'FILESYSTEM_DOMAIN = lab' > /etc/condor/config.d/40.conf\n"
                                "condor_reconfig")
    places = access.out(f"""
        cd {shared}
        submit="condor_submit executable=/bin/pwd log=log"
        $submit 'output=$(node)' 'requirements=Machine == "$(node)"' -queue node in node1 node2 >&2
        $submit output=anywhere should_transfer_files=no 'rank=Machine != "node1"' -queue 1 >&2
        condor_wait log >&2
        cat node1 anywhere node2""", "ana").split()
    assert places[:2] == [str(shared)] * 2 and places[2].startswith("/var/lib/condor/execute/")
    for name in ("access", "node1"):
        network.hosts[name].out("rm /etc/condor/config.d/40.conf; condor_reconfig")


def test_revoked_host_loses_its_job_and_its_place_until_it_joins_again(network):
    manager, access, node = (network.hosts[name] for name in ("manager", "access", "node1"))
    access.out("condor_submit 'requirements=Machine == \"node1\"' log=revoked.log "
               "executable=/bin/sleep arguments=600 -queue 1", "cleo")
    eventually(lambda: "Job executing" in access.out("cat revoked.log", "cleo"))
    manager.out("condor_token_revoke -host node1")
    eventually(lambda: access.out("condor_q -af JobStatus", "cleo") == "1\n")
    assert "node1" not in manager.out("condor_status -af Machine")
    eventually(lambda: "has been revoked" in node.out("cat $(condor_config_val STARTD_LOG)"))
    manager.out("ssh node1 condor_join < /root/join.token; ssh node1 condor_reconfig")
    eventually(lambda: access.out("condor_q -af JobStatus NumShadowStarts", "cleo") == "2 2\n")
    access.out("condor_rm -all", "cleo")


def test_revoked_host_cannot_keep_its_claim_by_keeping_away(network):
    manager, access, node = (network.hosts[name] for name in ("manager", "access", "node2"))
    access.out("condor_submit 'requirements=Machine == \"node2\"' log=away.log "
               "executable=/bin/sleep arguments=600 -queue 1", "ben")
    eventually(lambda: "Job executing" in access.out("cat away.log", "ben"))
    access.out("condor_off -schedd")
    with network.cut(("node2", "access")):
        manager.out("condor_token_revoke -host node2")
        access.out("condor_on -schedd")
        eventually(lambda: access.out("condor_q -af JobStatus", "ben") == "1\n")
    eventually(lambda: node.out("condor_who -af JobPid").replace("undefined", "").strip() == "")
    assert "has been revoked" in node.out("condor_doctor || true")
    access.out("condor_rm -all", "ben")


def test_pool_with_no_ipv4_at_all(site):
    with Network(["manager", "node"]) as network:
        manager, node = (network.add(name, USERS, has_ipv4=False) for name in network.names)
        manager.out("""
            printf '%s\\n' 'use ROLE : CentralManager, Submit' 'CONDOR_HOST = [fd00:1::2]' \\
                'ENABLE_IPV4 = false' > /etc/condor/config.d/10-role.conf
            systemctl enable --now condor
            condor_token_create -join execute | ssh node condor_join
            ssh node systemctl enable --now condor""")
        assert follow(network, FIRST_JOB.replace("@access", "@manager")) == "node\n"
        for host in (manager, node):
            assert "ok       manager: " in host.out("condor_doctor")
        assert "is starting" in manager.out("condor_fetchlog node STARTD")
