"""What condor_config_val shows of the files, and what -check finds in them."""

from pathlib import Path

import pytest

ETC = Path(__file__).resolve().parents[2] / "etc"

SITE = """
    A = 1
    B = $(A) + 2
    LOCAL_DIR = /srv/pool
    UPDATE_INTERVAL = 300
    Lines @=x
      one
      @end
    @x
    include : more
    NEGOTIATOR_INTERVAL = 5
"""


@pytest.fixture
def site(shell):
    shell.write("main", SITE)
    shell.write("more", "\nA = 4\n")
    shell.env["CONDOR_CONFIG"] = "main"
    return shell


def test_undefined_name_fails_but_the_others_are_shown(site):
    done = site.run("condor_config_val A NOPE b")
    assert (done.returncode, done.stdout, done.stderr) == (1, "4\n4 + 2\n", "Not defined: NOPE\n")


@pytest.mark.parametrize("options, wanted", [
    ("-raw B LOG", "$(A) + 2\n$(LOCAL_DIR)/log\n"),
    ("--eval B LOG", "6\n/srv/pool/log\n"),
    ("-default NEGOTIATOR_INTERVAL", "60\n"),
    ("-macro '<$INT(B,%02d)>'", "<06>\n"),
    ("-root-config more A", "4\n"),
    ("-config", "\tmain\n\tmore\n"),
    ("-verbose B", "B = 4 + 2\n # at: main, line 2\n # raw: B = $(A) + 2\n\n"),
    ("-v LOCAL_DIR", "LOCAL_DIR = /srv/pool\n # at: main, line 3\n # raw: LOCAL_DIR = /srv/pool\n"
                     " # default: /var/lib/condor\n\n"),
    ("use role:submit", "use ROLE:Submit is\n\tDAEMON_LIST = $(DAEMON_LIST) SCHEDD\n"),
    ("-subsystem schedd IsSchedd IsStartd MachineMaxVacateTime", "true\nfalse\n10 * 60\n"),
    ("DAGMAN_COPY_TO_SPOOL", "False\n"),
])
def test_views(site, options, wanted):
    assert site.out(f"condor_config_val {options}") == wanted


def test_folders_under_scratch_are_told_as_pegasus_reads_them(site):
    assert site.out("condor_config_val MOUNT_UNDER_SCRATCH") == "/tmp,/var/tmp\n"


def test_summary_groups_changes_by_the_file_that_had_the_last_word(site):
    lines = site.out("condor_config_val -summary", env={"_CONDOR_C": "3"}).splitlines()
    assert [line for line in lines[1:] if line not in ("", "#")] == [
        "# from main", "B = $(A) + 2", "LOCAL_DIR = /srv/pool", "Lines @=end0", "   one", "   @end",
        "@end0", "NEGOTIATOR_INTERVAL = 5", "# from more", "A = 4", "# from <Environment>", "C = 3"]
    assert "OPSYS = LINUX" in site.out("condor_config_val -summary:detected").splitlines()


def test_written_configuration_reads_back_the_same(site):
    site.out("condor_config_val -writeconfig copy")
    names = "A B Lines LOG NEGOTIATOR_INTERVAL"
    assert (site.out(f"condor_config_val -root-config copy {names}")
            == site.out(f"condor_config_val {names}"))


def test_dump_selects_by_pattern(site):
    def settings(options):
        lines = site.out(f"condor_config_val -dump {options}").splitlines()
        return [line for line in lines if line and not line.startswith("#")]

    assert settings("'^(b|log)$'") == ["B = $(A) + 2", "LOG = $(LOCAL_DIR)/log"]
    assert settings("-expand '^(b|log)$'") == ["B = 4 + 2", "LOG = /srv/pool/log"]
    assert {"A = 4", "OPSYS = LINUX", "MAX_JOBS_RUNNING = 10000"} <= set(settings(""))


@pytest.mark.parametrize("options, cause", [
    ("", "name a knob"),
    ("-trace", "does not have HTCondor's option -trace"),
    ("-set A", '"NAME = value", in quotes'),
    ("-set 'A = 1' -unset B", "only one of -set and -unset"),
    ("-dump '('", "not a regular expression"),
    ("-dump -summary", "only one of"),
    ("-schedd -dump", "only for values by name"),
    ("-check more", "-root-config FILE"),
    ("use role:sumbit", "did you mean Submit?"),
    ("use things", "the categories are ROLE"),
])
def test_bad_requests_are_refused(site, options, cause):
    assert cause in site.refusal(f"condor_config_val {options}")


def test_daemon_that_is_not_running_is_named(shell):
    assert "schedd" in shell.refusal("condor_config_val -schedd LOG")


def test_warning_line_goes_to_standard_error(site):
    site.write("more", "warning : mind $(A)\n")
    done = site.run("condor_config_val A")
    assert (done.stdout, done.stderr) == ("1\n", "WARNING: more, line 1: mind 1\n")


def check(shell, text):
    shell.write("site", text)
    done = shell.run("condor_config_val -check -root-config site")
    return done.returncode, (done.stdout + done.stderr).splitlines()


def test_correct_file_has_no_findings(shell):
    assert check(shell, """
        use ROLE : Personal
        use POLICY : Always_Run_Jobs
        use SECURITY : Recommended
        use FEATURE : PartitionableSlot
        NUM_CPU = 4
        CORE_LIMIT = 2
        NUM_CPUS = $(NUM_CPU) * $(CORE_LIMIT)
        OUR_OWN_NOTE = nothing reads this
        STARTD_ATTRS = Ranks, Disk
        SLOT2_Ranks = 3
        Disk = 5
        START = Rack == "row # 4"
        EXECUTE = /scratch/disk#2
        SUBMIT_EXPRS = Rank
        SCHEDD.MAX_JOBS_RUNNING = 100 * 2048
        NEGOTIATOR_CYCLE_DELAY = 1
        SEC_DEFAULT_ENCRYPTION = required
        ENABLE_IPV6 = no
        RUNBENCHMARKS = 0
        MaxVacateTime = $(HOUR)
        HOSTALLOW_WRITE =
        SEC_TOKEN_REVOCATION_EXPR = false
        NEGOTIATOR.GROUP_NAMES = lab, Lab.small, guests
        GROUP_QUOTA_UNIT = 8
        GROUP_QUOTA_LAB = 2 * $(GROUP_QUOTA_UNIT)
        NEGOTIATOR.GROUP_QUOTA_DYNAMIC_lab.small = 0.5
        GROUP_ACCEPT_SURPLUS_guests = true
        GROUP_QUOTA_ROUND_ROBIN_RATE = 100
        GROUP_QUOTA_gone =
        sw.matlab_LIMIT = 2 * 3
        SUBMIT_TEMPLATE_Sweep = arguments = $INT(Process)
    """) == (0, ["Nothing is wrong with the configuration."])


@pytest.mark.parametrize("role, daemons", [
    ("central-manager", "MASTER COLLECTOR NEGOTIATOR"),
    ("access-point", "MASTER SCHEDD"),
    ("execute-point", "MASTER STARTD"),
])
def test_sample_configuration_is_correct(shell, role, daemons):
    shell.write("config.d/10-role.conf", (ETC / "roles" / f"{role}.conf").read_text())
    assert check(shell, (ETC / "condor_config").read_text()) == (
        0, ["Nothing is wrong with the configuration."])
    assert shell.out("condor_config_val -root-config site DAEMON_LIST") == f"{daemons}\n"


@pytest.mark.parametrize("line, finding", [
    ("NUM_CPU = 4", "NUM_CPU is not a knob, and nothing refers to it; did you mean NUM_CPUS?"),
    ("DAEMON_LSIT = $(DAEMON_LSIT) X", "did you mean DAEMON_LIST?"),
    ("SCHEDD.MAX_JOB_RUNNING = 4", "did you mean MAX_JOBS_RUNNING?"),
    ("ALLOW_WRITE = *.example.org", "write *@$(UID_DOMAIN) or USER@DOMAIN"),
    ("SCHEDD.ALLOW_READ = ana@example.org/10.0.*", "write ana@example.org for"),
    ("ALLOW_DAEMON = condor_pool@*/*", "no pool password"),
    ("SEC_PASSWORD_FILE = /etc/pool", "condor_join"),
    ("SEC_READ_AUTHENTICATION_METHODS = FS, KERBEROS", "names KERBEROS, which Kuntur does not"),
    ("COLLECTOR_HOST = one.invalid, two.invalid", "more than one central manager"),
    ("DENY_WRTIE = eve@*", "did you mean DENY_WRITE?"),
    ("NUM_SLOT_TYPE_2 = 4", "did you mean NUM_SLOTS_TYPE_2?"),
    ("FLOCK_T0 = far", "did you mean FLOCK_TO?"),
    ("FLOCK_TO = far", "Kuntur does not act on FLOCK_TO"),
    ("GRIDMANAGER_DEBUG = D_ALL", "Kuntur does not act on GRIDMANAGER_DEBUG"),
    ("SPOOL = /big # roomy", "a comment needs a line of its own"),
    ("X = /x  # note", '"# note" is part of the value of X'),
    ("X = /x\t#note\nSPOOL = $(X)/spool", '"#note" is part of the value of X'),
    ("UID_DOMAIN = # none", "a comment needs a line of its own"),
    ("FULL_HOSTNAME = x.example.org", "changes nothing; set NETWORK_HOSTNAME"),
    ("Site = two words\nSTARTD_ATTRS = Site", "a string needs double quotes"),
    ("UNREAD = $INT(words)", "does not evaluate to a number"),
    ("SCHEDD.MAX_JOBS_RUNNING = $(N) * 2\nSCHEDD.N = 4", "has to be a number"),
    ("DAEMON_LIST = MASTER, SHARED_PORT, DEFRAG", "names SHARED_PORT, DEFRAG, which Kuntur does"),
    ("HIBERNATE = KeyboardIdle > 7200", "Kuntur does not act on HIBERNATE"),
    ("PREEMPT = isUndefnied(Owner)", "calls isUndefnied, which is no function"),
    ("Site = {1, [a = nope()]}\nSTARTD_ATTRS = Site", "Site calls nope"),
    ("SLOT_TYPE_2 = cpus=4", "no slots until NUM_SLOTS_TYPE_2 is set"),
    ("SLOT_TYPE_101 = cpus=4\nNUM_SLOTS_TYPE_101 = 1", "number the types from 1 to 100"),
    ("GROUP_NAMES = lab", "no quota and accepts no surplus; set GROUP_QUOTA_lab"),
    ("GROUP_NAMES = our-lab", "has our-lab, which no knob can name"),
    ("GROUP_QUOTA_lba = 4", "GROUP_QUOTA_lba does nothing until GROUP_NAMES has lba"),
    ("GROUP_QUOTA_DYNAMIC_a.b = 1", "does nothing until GROUP_NAMES has a.b"),
    ("NEGOTIATOR.GROUP_PRIO_FACTOR_lab = 4", "does nothing until GROUP_NAMES has lab"),
    ("GROUP_QUOTA_DYNAMIC_a = 1\nGROUP_QUOTA_a = 1\nGROUP_NAMES = a", "since GROUP_QUOTA_a is set"),
    ("MATLAB_LIMIT = three", 'MATLAB_LIMIT is "three", but it has to be a number from 0'),
    ("sw.matlab_LIMIT = -1", "it has to be a number from 0"),
    ("SPOOL : /big", "colon is obsolete"),
    ("use FEATURE : HPC_Annex", "use FEATURE:HPC_Annex: Kuntur does not act on this template"),
])
def test_doubtful_line_gets_one_warning(shell, line, finding):
    status, [message] = check(shell, f"# site\n{line}\n")
    assert status == 0
    assert message.startswith("WARNING: site, line 2") and finding in message


@pytest.mark.parametrize("line, finding", [
    ("UPDATE_INTERVAL = soon", 'UPDATE_INTERVAL is "soon", but it has to be a number from 1 to'),
    ("COLLECTOR_PORT = 70000", "from 0 to 65535"),
    ("SCHEDD.MAX_JOBS_RUNNING = 5 # few", "a comment needs a line of its own"),
    ("SLOT_TYPE_2_PARTITIONABLE = maybe", "true or false"),
    ("ENABLE_IPV6 = maybe", "one of true, false, auto"),
    ("START = Memory >", "ClassAd expression"),
    ("SPOOL = $CHOICE(5, x, y)\nB = $(SPOOL)", "the index is 5"),
    ("SCHEDD.DENY_WRITE = $CHOICE(5, x, y)", "the index is 5"),
    ("HOSTALLOW_WRITE = *.example.org", "restricts access"),
    ("DENY_WRITE_STARTD = eve@*", "restricts access"),
    ("ALLOW_DEFAULT = ana@*", "restricts access"),
    ("GROUP_NAMES = a.b\nGROUP_QUOTA_a.b = 1", "has a.b, but not its parent; add a"),
    ("DENY_READ = */10.0.0.0/8", "names the host 10.0.0.0/8"),
    ("some words", "cannot read"),
])
def test_bad_line_gets_one_error(shell, line, finding):
    status, [message] = check(shell, f"# site\n{line}\n")
    assert status == 1
    assert message.startswith("ERROR: site, line 2: ") and finding in message


def test_cycle_is_named(site):
    site.write("more", "A = $(B)\nDENY_WRITE = $(A)\n")
    assert "(A -> B -> A)" in site.refusal("condor_config_val A")
    assert site.run("condor_config_val -check").returncode == 1


def test_unset_num_cpus_shows_what_was_detected(shell):
    cpus, detected = shell.out("condor_config_val NUM_CPUS DETECTED_CPUS_LIMIT").split()
    assert cpus == detected
