"""kuntur_plugins, given orders as a starter gives them, with plug-ins that are shell scripts."""

import errno
import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import programs
from tests.support.waiting import eventually

CURL = str(programs() / "curl_plugin")
MANY = 'MultipleFileSupport = true'


def plugin(shell, name, body, methods="tape", kind=""):
    answer = f'SupportedMethods = "{methods}"\n{kind}'
    return str(shell.script(name, f"[ \"$1\" != -classad ] || exec echo '{answer}'\n{body}"))


def order_of(shell, moves, **order):
    order = {"Enabled": True, "SitePlugins": CURL, "QuerySeconds": 60, "TransferSeconds": 60,
             "Sandbox": str(shell.mkdir("box"))} | order
    ads = [order, *({"Url": url, "LocalFileName": f"{shell.dir}/box/{to}"} for url, to in moves)]
    return "".join("".join(f"{name}={json.dumps(value)}\n" for name, value in ad.items()) + "\n"
                   for ad in ads)


def run(shell, *moves, **order):
    lines = shell.out("kuntur_plugins", order_of(shell, moves, **order)).splitlines()
    assert not [name for name in os.listdir(shell.dir / "box") if name.startswith(".condor")]
    return {name: json.loads(value) for name, _, value in (line.partition("=") for line in lines)
            if name}


def is_gone(shell, name):
    return not Path("/proc", shell.read(name).strip()).exists()


def test_each_url_goes_to_its_plugin(shell):
    shell.write("store/a", "from a file")
    first = plugin(shell, "first", "exit 9")
    old = plugin(shell, "old", 'echo "$1 $GREETING" > "$2"', "TAPE, disc")
    answer = run(shell, ("me+Tape://x", "sub/x"), (f"file://{shell.dir}/store/a", "a"),
                 SitePlugins=f"{first}, {CURL}, {old}", Environment="GREETING='hi there'")
    assert shell.read("box/sub/x") == "me+Tape://x hi there\n"
    assert shell.read("box/a") == "from a file"
    assert answer == {"Bytes": 32}


def test_an_old_plugin_uploads_with_its_arguments_turned_round(shell):
    shell.write("box/a", "abc")
    old = plugin(shell, "old", 'echo "$@" > ../said')
    assert run(shell, ("tape://x", "a"), SitePlugins=old, Upload=True) == {"Bytes": 3}
    assert shell.read("said") == f"{shell.dir}/box/a tape://x\n"


def test_a_jobs_plugin_wins_and_need_not_describe_itself(shell):
    shell.script("box/mine.sh", """
        [ "$1" = -infile ] || exit 1
        cp "$2" a; echo '[ TransferSuccess = true ]' > "$4"
    """).chmod(0o644)
    answer = run(shell, ("file:///a", "a"), JobPlugins=" x = y ; tape, file = bin/mine.sh ;")
    assert "Failure" not in answer and '"file:///a"' in shell.read("box/a")


def result(text):
    return f"echo '[ TransferUrl = \"tape://ann:pw@h/a?sig=9\"; {text} ]' > $4;"


@pytest.mark.parametrize("kind, body, cause, number", [
    ("", "echo noise >&2; echo \"no $1\" >&2; exit 3",
     "it exited with status 3: no tape://...@h/a?...", 3),
    ("", "kill -TERM $$", "signal 15", errno.EAGAIN),
    ("", "exit 11", "status 11", 0),
    ("", "", "it reported success, but a is not there", errno.ENOENT),
    (MANY, "", "gave results for 0 of 1 files", 0),
    (MANY, "echo '[ oops' > $4", "its results", 0),
    (MANY, result("TransferSuccess = true") + "touch a; exit 1", "status 1", 1),
    (MANY, result('TransferSuccess = false; TransferError = "jam"'), ": jam", 0),
    (MANY, result('TransferSuccess = false; TransferErrorData = { [ Retryable = 5 ] }') + "exit 1",
     "no cause", errno.EAGAIN),
])
def test_a_failure_names_the_url_the_plugin_and_the_cause(shell, kind, body, cause, number):
    path = plugin(shell, "tape", body, kind=kind)
    answer = run(shell, ("tape://ann:pw@h/a?sig=9", "a"), SitePlugins=path)
    assert answer["Failure"].startswith(
        f"cannot download tape://...@h/a?... with the plug-in {path}")
    assert cause in answer["Failure"] and answer["Errno"] == number


def test_the_file_that_failed_is_the_one_named(shell):
    shell.write("store/a", "a")
    answer = run(shell, *((f"file://{shell.dir}/store/{name}", name) for name in "abc"))
    assert answer["Failure"].startswith(f"cannot download file://{shell.dir}/store/b ")


def test_a_method_that_nothing_serves(shell):
    said = run(shell, ("tape://x", "a"), SitePlugins=f"/no/such {CURL}")["Failure"]
    assert 'serves "tape"' in said and "/no/such is passed over" in said
    assert "ENABLE_URL_TRANSFERS" in run(shell, ("file:///a", "a"), Enabled=False)["Failure"]
    assert "not METHODS = PROGRAM" in run(shell, JobPlugins="tape")["Failure"]


def test_what_a_plugin_leaves_is_killed(shell):
    path = plugin(shell, "tape", 'touch "$2"; setsid sleep 600 & echo $! > ../pid')
    assert "Failure" not in run(shell, ("tape://x", "a"), SitePlugins=path)
    assert is_gone(shell, "pid")


def test_a_plugin_has_a_lifetime(shell):
    path = plugin(shell, "tape", "trap '' TERM; yes")
    answer = run(shell, ("tape://x", "a"), SitePlugins=path, TransferSeconds=1)
    assert "MAX_FILE_TRANSFER_PLUGIN_LIFETIME" in answer["Failure"]
    assert answer["Errno"] == errno.ETIME


def test_a_plugin_does_not_outlive_its_starter(shell):
    path = plugin(shell, "tape", "setsid sleep 600 & echo $! > ../pid; wait")
    order = shell.write("order", order_of(shell, [("tape://x", "a")], SitePlugins=path).encode())
    ours, theirs = socket.socketpair()
    with order.open() as stdin, ours, theirs:
        runner = subprocess.Popen([programs() / "kuntur_plugins"], stdin=stdin, stdout=theirs,
                                  env=shell.env, **shell.account.identity())
        eventually(lambda: shell.lines("pid"))
    runner.wait()
    assert is_gone(shell, "pid")


def test_a_survey_lists_each_method_once(shell):
    extra = plugin(shell, "extra", "", "tape,HTTP",
                   'StartdAttrs = "Reels"\n\nReels = 4\nHidden = 1')
    answer = run(shell, Survey=True, SitePlugins=f"{CURL} /no/such {extra}")
    assert "/no/such" in answer.pop("Failure") and answer == {
        "HasFileTransferPluginMethods": "http,https,file,dav,davs,tape", "Reels": 4,
        "HasJobTransferPlugins": True, "Errno": 0}
    assert run(shell, Survey=True, Enabled=False) == {}
