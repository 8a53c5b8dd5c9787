"""Jobs whose files come from a web server on loopback, and go to it."""

import errno
from pathlib import Path

import pytest

from tests.support.pool import Pool
from tests.support.user import HELD
from tests.support.waiting import eventually
from tests.support.web import WebServer

SANDBOXED = "should_transfer_files = YES\n"


@pytest.fixture(scope="module")
def pool():
    running = Pool("""
        FILETRANSFER_PLUGINS = $(FILETRANSFER_PLUGINS), $(LOCAL_DIR)/tape, /no/such
    """)
    running.admin.script("tape", """
        [ "$1" != -classad ] || exec echo 'SupportedMethods = "tape"'
        env > "$2"
    """)
    running.admin.env |= {"CURL_MAX_RETRY_ATTEMPTS": "1", "ADMINS_SECRET": "x"}
    with running:
        yield running


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


def test_slots_list_the_methods_of_the_plugins_that_answer(user):
    (slot,) = eventually(lambda: user.slots(
        "DynamicSlot =!= true && HasFileTransferPluginMethods =!= undefined"))
    assert slot["HasFileTransferPluginMethods"] == "http,https,file,dav,davs,tape"
    assert "/no/such is passed over" in user.pool.log("StartLog")


def test_an_upload_that_may_pass_is_tried_again_without_running_the_job_again(user, web):
    web.files["/in?sig=1"] = b"quiet"
    web.mishaps = ["", "503"]
    ad = user.finishes(user.submit(SANDBOXED, f"""
        shell = tr a-z A-Z < in > out; echo ran >> {user.dir}/runs
        transfer_input_files = {web.url}/in?sig=1
        transfer_output_remaps = "out = {web.url}/out"
        queue
    """))
    assert [request.method for request in web.requests] == ["GET", "PUT", "PUT"]
    assert web.files["/out"] == b"QUIET" and user.lines("runs") == ["ran"]
    assert ad["TransferInputBytes"] == ad["TransferOutputBytes"] == 5


def test_a_missing_input_holds_the_job_and_shows_no_secret(user, web):
    url = web.url.replace("//", "//ann:s3cret@") + "/absent?sig=s3cret"
    job = user.submit(SANDBOXED, "shell = true", f"transfer_input_files = {url}", "queue")
    ad = user.reaches(job, HELD)
    assert ad["HoldReasonCode"] == 13 and len(web.requests) == 1
    assert all(word in ad["HoldReason"] for word in ("/absent?...", "curl_plugin", "404"))
    assert "s3cret" not in ad["HoldReason"] + user.read("job.log") + user.pool.log_tails(1000)


def test_a_plugin_sees_the_jobs_ad_and_few_of_the_daemons_variables(user):
    user.finishes(user.submit(SANDBOXED, "shell = cp in out", "transfer_input_files = tape://a/in",
                              "queue"))
    names = {line.split("=")[0] for line in user.lines("out")}
    assert {"_CONDOR_JOB_AD", "HOME", "CURL_MAX_RETRY_ATTEMPTS"} <= names
    assert "ADMINS_SECRET" not in names


def start_stalled_plugin(user):
    user.script("stall.sh", f"""
        [ "$1" != -classad ] || exit 1
        setsid sleep 600 & echo $! > {user.dir}/pid; wait
    """)
    job = user.submit(SANDBOXED, "shell = true", "transfer_plugins = slow = stall.sh",
                      "transfer_input_files = slow://a/in", "queue")
    return job, Path("/proc", eventually(lambda: user.lines("pid"))[0])


def test_removing_a_job_kills_its_plugin(user):
    job, process = start_stalled_plugin(user)
    user.out(f"condor_rm {job}")
    user.finishes(job)
    eventually(lambda: not process.exists())


def test_a_plugin_that_takes_too_long_holds_its_job(own_pool):
    user = own_pool("MAX_FILE_TRANSFER_PLUGIN_LIFETIME = 1\n")
    user.script("stall.sh", '[ "$1" = -classad ] || sleep 600')
    job = user.submit(SANDBOXED, "shell = true", "transfer_plugins = slow = stall.sh",
                      "transfer_input_files = slow://a/in", "queue")
    assert user.reaches(job, HELD)["HoldReasonSubCode"] == errno.ETIME
