"""curl_plugin, against servers on loopback."""

import json
import os

import pytest

from tests.support.waiting import eventually
from tests.support.web import WebServer

BODY = bytes(range(256)) * 1000
COMMAND = "curl_plugin -infile in -outfile out"


@pytest.fixture
def web():
    with WebServer() as server:
        server.files["/a"] = BODY
        yield server


def ask(shell, *moves):
    shell.write("in", "".join(f"[ Url = {json.dumps(url)}; LocalFileName = {json.dumps(path)} ]\n"
                              for url, path in moves))


def results(shell):
    return shell.ads("condor_status -ads:new out")


def fetch(shell, url, **env):
    ask(shell, (url, "a"))
    shell.out(COMMAND, env=env)
    return (shell.dir / "a").read_bytes()


def failure(shell, url, options="", **env):
    ask(shell, (url, "a"))
    before = set(os.listdir(shell.dir)) | {"out"}
    said = shell.refusal(f"{COMMAND} {options}", env=env)
    (result,) = results(shell)
    assert not result["TransferSuccess"] and result["TransferError"] in said
    assert set(os.listdir(shell.dir)) == before
    return result["TransferError"], result["TransferErrorData"][0]["Retryable"] >= 0


def test_it_describes_itself(shell):
    assert 'SupportedMethods = "http,https,file' in shell.out("curl_plugin -classad")
    assert "-infile" in shell.refusal("curl_plugin")


def test_many_files_each_have_a_result(shell, web):
    web.files |= {"/empty": b"", "/caf%C3%A9%20au%20lait": b"odd"}
    ask(shell, (f"{web.url}/a", "a"), (f"{web.url}/empty", "sub/empty"),
        (f"{web.url.replace('http', 'DAV')}/caf%C3%A9 au lait", 'b "c'))
    shell.write("out", " " * 100 + "x" * 10000)
    shell.out(COMMAND)
    assert [(r["TransferSuccess"], r["TransferTotalBytes"]) for r in results(shell)] == [
        (True, len(BODY)), (True, 0), (True, 3)]
    assert (shell.dir / "a").read_bytes() == BODY
    assert (shell.read("sub/empty"), shell.read('b "c')) == ("", "odd")


def test_what_may_pass_is_tried_again(shell, web):
    web.mishaps = ["503", "cut", "429"]
    assert fetch(shell, f"{web.url}/a") == BODY
    assert results(shell)[0]["TransferTries"] == 4
    assert web.requests[-1].headers["Range"] == f"bytes={len(BODY) // 2}-"


def test_halves_of_two_versions_are_never_joined(shell, web):
    web.mishaps = ["change"]
    assert fetch(shell, f"{web.url}/a") == web.files["/a"] != BODY[:len(BODY) // 2]


def test_a_stall_ends_the_attempt(shell, web):
    web.mishaps = ["stall"]
    ad = shell.write("job.ad", "LowSpeedTime = 1\nLowSpeedLimit = 100000000\n")
    assert fetch(shell, f"{web.url}/a", _CONDOR_JOB_AD=str(ad)) == BODY
    assert len(web.requests) >= 2


@pytest.mark.parametrize("mishaps, cause, may_pass", [
    (["404"], "404 (not found)", False),
    (["403"], "403 (forbidden)", False),
    (["304"], "304", False),
    (["503", "503"], "after 2 attempts", True),
    (["cut", "500"], "500", True),
    (["/a", "/a", "/a"], "redirects", False),
    (["file:///etc/passwd"], '"file"', False),
])
def test_a_failure_gives_its_cause_and_leaves_nothing(shell, web, mishaps, cause, may_pass):
    web.mishaps = list(mishaps)
    said = failure(shell, f"{web.url}/a", CURL_MAX_RETRY_ATTEMPTS="2", CURL_MAX_REDIRS="2")
    assert cause in said[0] and said[1] == may_pass
    assert len(web.requests) == len(mishaps)


@pytest.mark.parametrize("url, cause", [
    ("gopher://127.0.0.1/a", "has to be one of"), ("a", "has to be one of"),
    ("http://[/a", "malformed"), ("file://host/a", "three slashes"), ("file:///a%00", "%00"),
    ("file:///", "not a regular file"), ("file:///no/such", "No such file"),
])
def test_a_bad_url_is_refused(shell, url, cause):
    assert cause in failure(shell, url)[0]


def test_a_full_disk_is_named(shell, web):
    ask(shell, (f"{web.url}/a", "/dev/full"))
    assert "cannot write /dev/full: No space left" in shell.refusal(COMMAND)


def test_termination_removes_the_half(shell, web):
    web.mishaps = ["stall"]
    ask(shell, (f"{web.url}/a", "sub/a"))
    with shell.start(COMMAND) as plugin:
        eventually(lambda: web.requests)
        assert len(os.listdir(shell.dir / "sub")) == 1 and not shell.exists("sub/a")
        plugin.terminate()
    assert os.listdir(shell.dir / "sub") == []


def test_an_upload_follows_redirects_and_is_tried_again(shell, web):
    web.mishaps = ["502", "/there"]
    shell.write("a", BODY)
    ask(shell, (f"{web.url}/here", "a"))
    shell.out(f"{COMMAND} -upload")
    assert web.files["/there"] == BODY and "/here" not in web.files


def test_file_urls_keep_modes_and_odd_names(shell):
    shell.write("tool", "#!/bin/sh\n", 0o750)
    ask(shell, (f"file://{shell.dir}/store/new/a%20b?c#d", "tool"))
    shell.out(f"{COMMAND} -upload")
    assert os.listdir(shell.dir / "store/new") == ["a b?c#d"]
    assert fetch(shell, f"file://localhost{shell.dir}/store/new/a b?c#d") == b"#!/bin/sh\n"
    assert (shell.dir / "a").stat().st_mode & 0o777 == 0o750


def test_an_upload_that_fails_keeps_the_old_file(shell):
    shell.write("store/a", "old")
    shell.write("a", BODY)
    ask(shell, (f"file://{shell.dir}/store/a", "a"))
    assert "File too large" in shell.refusal(f"prlimit --fsize=10000 {COMMAND} -upload")
    assert os.listdir(shell.dir / "store") == ["a"] and shell.read("store/a") == "old"


@pytest.mark.parametrize("contents", ['{"access_token": "s3cret"}', "s3cret\n"])
def test_a_token_goes_to_its_own_server_alone(shell, web, contents):
    shell.write("creds/box_mine.use", contents)
    with WebServer() as first:
        first.mishaps = [f"{web.url}/a".replace("127.0.0.1", "localhost")]
        assert fetch(shell, f"box.mine+{first.url}/a", _CONDOR_CREDS="creds") == BODY
    assert first.requests[0].headers["Authorization"] == "Bearer s3cret"
    assert "Authorization" not in web.requests[0].headers


def test_a_missing_token_is_named(shell, web):
    assert "use_oauth_services" in failure(shell, f"box+{web.url}/a")[0]
    assert "creds/box.use" in failure(shell, f"box+{web.url}/a", _CONDOR_CREDS="creds")[0]
    assert not web.requests


def test_a_servers_certificate_is_checked(shell):
    shell.out("openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=test "
              "-addext subjectAltName=IP:127.0.0.1")
    with WebServer(shell.write("both", shell.read("key") + shell.read("cert"))) as server:
        server.files["/a"] = BODY
        said, may_pass = failure(shell, f"{server.url}/a")
        assert "certificate" in said and not may_pass
        assert fetch(shell, f"{server.url}/a", SSL_CERT_FILE="cert") == BODY
