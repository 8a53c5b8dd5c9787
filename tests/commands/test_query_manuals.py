"""The commands that query, remove and advertise agree with their man pages."""

import re
from pathlib import Path

import pytest

PAGES = Path(__file__).resolve().parents[2] / "docs" / "man"
COMMANDS = ["condor_q", "condor_status", "condor_history", "condor_rm", "condor_advertise",
            "condor_version", "condor_hold", "condor_release", "condor_vacate_job", "condor_qedit",
            "condor_prio", "condor_reschedule", "condor_suspend", "condor_continue", "condor_tail",
            "condor_resubmit", "condor_on", "condor_off", "condor_restart", "condor_submit_dag",
            "condor_ping", "condor_token_create", "condor_token_fetch", "condor_token_list",
            "condor_userprio", "condor_why", "condor_watch_q"]


def section(page, title):
    return re.search(rf"^# {title}\n(.*?)^# ", (PAGES / page).read_text(), re.M | re.S)[1]


def options_in(page):
    """Those that head an entry of the page."""
    heads = re.findall(r"^\*-.*", section(page, "OPTIONS"), re.M)
    return set(re.findall(r"\*(-[\w-]+)\*", "\n".join(heads)))


@pytest.mark.parametrize("command", [*COMMANDS, "condor_ssh_to_job"])
def test_help_and_page_list_the_same_options(shell, command):
    heads = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)?)", shell.out(f"{command} -help"), re.M)
    assert set(", ".join(heads).split(", ")) == options_in(f"{command}.1.scd")


@pytest.mark.parametrize("command", COMMANDS[:3])
def test_shared_options_are_explained_on_their_own_page(command):
    entry = re.search(r"^(.*)\n.*kuntur-queries", section(f"{command}.1.scd", "OPTIONS"), re.M)[1]
    assert set(re.findall(r"-[\w-]+", entry)) == options_in("kuntur-queries.7.scd")


@pytest.mark.parametrize("command", COMMANDS)
def test_what_a_page_calls_refused_is_refused_by_name(shell, command):
    _, listed = section(f"{command}.1.scd", "DIFFERENCES FROM HTCONDOR").split("These are refused:")
    for option in re.findall(r"\*(-[\w:-]+)\*", listed):
        assert f"HTCondor's option {option}\n" in shell.refusal(f"{command} {option}")


def test_condor_version_as_scripts_read_it(shell):
    condor, platform, kuntur = shell.out("condor_version").splitlines()
    assert re.fullmatch(r"\$CondorVersion: \d+\.\d+\.\d+ \d{4}-\d\d-\d\d .+ \$", condor)
    assert re.fullmatch(r"\$KunturVersion: \d+\.\d+\.\d+ \$", kuntur)
    arch, system = shell.out("condor_version -arch -opsys").split()
    assert platform == f"$CondorPlatform: {arch}-{system} $"
    assert shell.out("condor_q -version") == condor + "\n"
