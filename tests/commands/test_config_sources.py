"""Which files and variables make up the configuration, and in what order."""

import os
import socket
from pathlib import Path

import pytest

from tests.support.accounts import CALLER
from tests.support.shell import Shell

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="a system pool needs root")
needs_no_site_file = pytest.mark.skipif(
    any(Path(path).exists()
        for path in ["/etc/condor/condor_config", "/usr/local/etc/condor_config"]),
    reason="this host has a configuration of its own")


def configure(shell, text):
    return shell.write(shell.env["CONDOR_CONFIG"], text)


def values(shell, names, **env):
    return shell.out(f"condor_config_val {names}", env=env).splitlines()


PERSONAL_KNOBS = "PERSONAL_POOL LOG COLLECTOR_HOST NETWORK_INTERFACE BIND_ALL_INTERFACES"


@needs_no_site_file
def test_no_file_at_all_describes_a_personal_pool(shell):
    assert values(shell, PERSONAL_KNOBS, CONDOR_CONFIG="") == [
        "true", f"{shell.env['HOME']}/.kuntur/log", "127.0.0.1:0", "127.0.0.1", "false"]


def test_home_file_describes_a_personal_pool_whatever_the_home_is_called(shell):
    home = shell.mkdir("my $(LOG) home")
    shell.write(home / ".kuntur/condor_config", "# nothing\n")
    shell.write(home / ".kuntur/config.d/10-mine", "NUM_CPUS = 3\n")
    assert values(shell, f"{PERSONAL_KNOBS} NUM_CPUS", CONDOR_CONFIG="", HOME=str(home)) == [
        "true", f"{home}/.kuntur/log", "127.0.0.1:0", "127.0.0.1", "false", "3"]


def test_named_file_has_a_sites_defaults(shell):
    configure(shell, "NETWORK_HOSTNAME = cm.example.org\n")
    assert values(shell, PERSONAL_KNOBS) == [
        "true", "/var/lib/condor/log", "cm.example.org", "*", "true"]


def test_named_file_has_to_exist(shell):
    message = shell.refusal("condor_config_val LOG", env={"CONDOR_CONFIG": "absent"})
    assert "absent does not exist" in message and "CONDOR_CONFIG" in message


def test_sources_come_in_order(shell):
    configure(shell, f"A = main\nLOCAL_CONFIG_DIR = {shell.dir}/d\nLOCAL_CONFIG_FILE = one never\n")
    shell.write("d/10", "A = $(A) folder\n")
    shell.write("d/helper.sh", "not configuration\n")
    shell.write("d/inner/20", "not configuration\n")
    shell.write("one", """
        A = $(A) one
        LOCAL_CONFIG_FILE = one, two
        LOCAL_CONFIG_DIR = $(LOCAL_CONFIG_DIR) later
    """)
    shell.write("two", "A = $(A) two\n")
    shell.write("later/10", "A = $(A) later\n")
    shell.write(f"{shell.env['HOME']}/.condor/user_config", "A = $(A) user\n")
    assert values(shell, "A", _CONDOR_A="$(A) env") == ["main folder one two later user env"]
    assert values(shell, "A", _CONDOR_A="$(A)env", CONDOR_CONFIG="ONLY_ENV") == ["env"]


def test_daemons_of_a_shared_pool_leave_the_users_file_alone(shell):
    configure(shell, "PERSONAL_POOL = false\nA = site\n")
    shell.write(f"{shell.env['HOME']}/.condor/user_config", "A = user\n")
    assert values(shell, "A") == ["user"]
    assert values(shell, "-subsystem SCHEDD A") == ["site"]


def test_commands_stand_in_for_files(shell):
    shell.script("first", "echo 'LOCAL_CONFIG_FILE = echo A = from a command |'")
    assert values(shell, "A", CONDOR_CONFIG="./first|") == ["from a command"]


def test_included_command_runs_once_with_a_cache(shell):
    shell.script("generate", "echo run >> runs; echo A = 1")
    configure(shell, "include command into cache : ./generate\n")
    assert values(shell, "A") == values(shell, "A") == ["1"]
    assert shell.lines("runs") == ["run"]


def test_failed_command_leaves_no_cache(shell):
    configure(shell, "include command into cache : sh -c 'echo A = 1; exit 3'\n")
    assert "exited with status 3" in shell.refusal("condor_config_val A")
    assert not shell.exists("cache")


def test_file_that_includes_itself_is_refused(shell):
    path = configure(shell, "include : $(CONFIG_ROOT)/condor_config\n")
    assert f"does {path} include itself?" in shell.refusal("condor_config_val LOG")


def test_list_of_files_that_never_settles_is_refused(shell):
    configure(shell, "LOCAL_CONFIG_FILE = ./next |\n")
    shell.script("next", 'echo "LOCAL_CONFIG_FILE = ./next x$1 |"')
    assert "more often than the limit of 100" in shell.refusal("condor_config_val LOG")


@pytest.mark.parametrize("options, wanted", [
    ("", "plain"),
    ("-subsystem schedd", "schedd"),
    ("-subsystem startd -local-name two", "local"),
    ("-subsystem schedd -local-name two", "both"),
])
def test_prefixes_have_an_order(shell, options, wanted):
    configure(shell, "SCHEDD.TWO.A = both\ntwo.A = local\nSCHEDD.A = schedd\nA = plain\n")
    assert values(shell, f"{options} A") == [wanted]


def test_role_extends_the_master_alone(shell):
    assert values(shell, "DAEMON_LIST") != ["MASTER STARTD"]
    configure(shell, "use ROLE : Execute\n")
    assert values(shell, "DAEMON_LIST") == ["MASTER STARTD"]


def test_host_names_follow_their_knobs(shell):
    short = socket.gethostname().split(".")[0]
    configure(shell, "NETWORK_HOSTNAME = node7\nDEFAULT_DOMAIN_NAME = example.org\nHOSTNAME = x\n")
    assert values(shell, "HOSTNAME UID_DOMAIN") == ["node7", "node7.example.org"]
    configure(shell, "NETWORK_HOSTNAME = $(HOSTNAME).lan\n")
    assert values(shell, "FULL_HOSTNAME HOSTNAME") == [f"{short}.lan", short]


def test_detected_values_describe_this_host(shell):
    configure(shell, "NETWORK_INTERFACE = lo\nuse FEATURE : StaticSlots\n")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") >> 20
    assert values(shell, "IP_ADDRESS USERNAME DETECTED_CORES DETECTED_MEMORY UNAME_ARCH") == [
        "127.0.0.1", shell.account.name, str(os.cpu_count()), str(memory), os.uname().machine]
    assert values(shell, "NUM_SLOTS_TYPE_1", OMP_THREAD_LIMIT="1") == ["1"]


@pytest.fixture
def root(shell):
    """Root, with a configuration and a config.d that root alone can change."""
    admin = Shell(CALLER, shell.dir, shell.env)
    os.chown(configure(admin, f"LOCAL_CONFIG_DIR = {shell.dir}/d\n"), 0, 0)
    admin.write("d/10", "include command : touch ran\n")
    return admin


@needs_root
def test_system_pool_reads_what_root_alone_can_change(root):
    assert "Nothing is wrong" in root.out("condor_config_val -check")
    assert root.exists("ran")
    assert values(root, "PERSONAL_POOL") == ["false"]


@needs_root
@pytest.mark.parametrize("name", ["../condor_config", "d", "d/10"])
@pytest.mark.parametrize("spoil, cause", [
    (lambda path: os.chown(path, 5, 0), "does not belong to root"),
    (lambda path: path.chmod(0o775), "is writable by its group or by others"),
])
def test_system_pool_acts_on_nothing_that_others_can_change(root, name, spoil, cause):
    root.write("d/10", "PERSONAL_POOL = true\ninclude command : touch ran\n")
    spoil(root.dir / name)
    assert f"{(root.dir / name).resolve()} {cause}" in root.refusal("condor_config_val -check")
    assert not root.exists("ran")
    root.out("condor_config_val -check", env={"_CONDOR_PERSONAL_POOL": "true"})


@needs_root
def test_pool_that_turns_out_to_be_a_system_pool_judges_what_it_has_read(root):
    configure(root, "PERSONAL_POOL = true\ninclude : open\nPERSONAL_POOL = false\n")
    root.write("open", "A = 1\n", 0o666)
    assert "open is writable" in root.refusal("condor_config_val -check")
