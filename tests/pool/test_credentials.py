"""Proxies and tokens: delivered privately, renewed, and refused when they cannot be had."""

import base64
from pathlib import Path

import pytest

from tests.support.user import HELD, SLEEPER
from tests.support.waiting import eventually

POOL_CONFIG = """
    SEC_CREDENTIAL_DIRECTORY_OAUTH = $(LOCAL_DIR)/oauth
    SHADOW_CHECKPROXY_INTERVAL = 1
    MASTER_BACKOFF_CONSTANT = 0
    MASTER_BACKOFF_FACTOR = 0
"""


def certificate(end):
    """One that ends in that year of this century, and that nobody has signed."""
    def der(tag, *parts):
        return bytes([tag, len(b"".join(parts))]) + b"".join(parts)

    ed25519, nobody = der(0x30, der(6, b"\x2b\x65\x70")), der(0x30)
    span = der(0x30, der(0x17, b"000101000000Z"), der(0x17, b"%02d0101000000Z" % end))
    body = der(0x30, der(2, b"\1"), ed25519, nobody, span, nobody,
               der(0x30, ed25519, der(3, bytes(33))))
    text = base64.encodebytes(der(0x30, body, ed25519, der(3, bytes(2)))).decode()
    return f"-----BEGIN CERTIFICATE-----\n{text}-----END CERTIFICATE-----\n"


def put_token(user, service, text):
    return user.write(user.pool.dir / "oauth" / user.account.name / f"{service}.use", text, 0o600)


def test_credentials_arrive_are_renewed_and_stay_private(user):
    user.write("proxy", b"SECRET proxy\0", 0o600)
    user.write("token", "SECRET bearer", 0o600)
    put_token(user, "box", "SECRET box")
    put_token(user, "drive_in", "SECRET drive")
    put_token(user, "unasked", "SECRET other")
    user.script("job.sh", f"""
        echo $X509_USER_PROXY $BEARER_TOKEN_FILE $_CONDOR_CREDS > {user.dir}/places
        ln -s $BEARER_TOKEN_FILE link
        until [ -e {user.dir}/go ]; do sleep 0.05; done
    """)
    job = user.submit("""
        executable = job.sh
        should_transfer_files = YES
        transfer_output_files = ./, .condor_creds/box.use
        x509userproxy = proxy
        scitokens_file = token
        use_oauth_services = box, drive
        drive_oauth_permissions_in = read
        environment = X509_USER_PROXY=/elsewhere
        queue
    """)
    proxy, bearer, folder = map(Path, eventually(lambda: user.lines("places"))[0].split())
    assert (proxy.read_bytes(), bearer.read_text()) == (b"SECRET proxy\0", "SECRET bearer")
    assert {path.name: path.read_text() for path in folder.glob("*.use")} == {
        "box.use": "SECRET box", "drive_in.use": "SECRET drive"}
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))
    assert "SECRET" not in (folder.parent / ".job.ad").read_text()

    (user.dir / "token").unlink()
    put_token(user, "box", "SECRET renewed")
    eventually(lambda: (folder / "box.use").read_text() == "SECRET renewed")
    user.pool.daemon("condor_schedd").kill()
    user.write("proxy", "SECRET later", 0o600)
    eventually(lambda: proxy.read_bytes() == b"SECRET later")
    assert bearer.read_text() == "SECRET bearer"

    user.write("go")
    assert user.finishes(job)["ExitCode"] == 0
    eventually(lambda: not folder.exists())
    kept = [*user.dir.rglob("*"), *user.pool.dir.glob("log/*"), *user.pool.dir.glob("spool/*")]
    assert [path.name for path in kept
            if path.is_file() and b"SECRET" in path.read_bytes()] == ["proxy"]


@pytest.mark.parametrize("universe", ["vanilla", "local"])
def test_usual_places(user, universe):
    put_token(user, "box", "three\n")
    user.write("proxy", certificate(49))
    user.write("token", "two\n")
    user.write("job.sub", f"""
        universe = {universe}
        shell = cat $X509_USER_PROXY $BEARER_TOKEN_FILE $_CONDOR_CREDS/box.use
        use_oauth_services = box
        use_x509userproxy = true
        use_scitokens = auto
        output = out
        queue
    """)
    said = user.out("condor_submit -terse job.sub",
                    env={"X509_USER_PROXY": "proxy", "BEARER_TOKEN_FILE": "token"})
    user.finishes(said.split()[0])
    assert user.read("out") == certificate(49) + "two\nthree\n"


def test_plug_in_has_them_before_the_inputs_are_fetched(user):
    put_token(user, "box", "one\n")
    user.write("token", "two\n")
    user.script("plugin.sh", """
        [ $1 = -classad ] && exec echo 'SupportedMethods = "vault"'
        cat $_CONDOR_CREDS/box.use $BEARER_TOKEN_FILE > $2
    """)
    user.finishes(user.submit("""
        shell = cat fetched
        transfer_plugins = vault = plugin.sh
        transfer_input_files = vault://nowhere/fetched
        use_oauth_services = box
        scitokens_file = token
        output = out
        queue
    """))
    assert user.lines("out") == ["one", "two"]


@pytest.mark.parametrize("line, cause", [
    ("x509userproxy = absent", "No such file"),
    ('+x509userproxy = "absent"', "No such file"),
    ("x509userproxy = empty", "is empty"),
    ("x509userproxy = old", "has expired"),
    ("scitokens_file = .", "not a regular file"),
    ("scitokens_file = huge", "huge"),
    ("use_scitokens = true", "BEARER_TOKEN_FILE"),
    ("use_oauth_services = absent", "absent.use"),
    ("use_oauth_services = ../root/box", "cannot name an OAuth service"),
])
def test_what_cannot_be_supplied_is_refused(user, line, cause):
    user.write("empty")
    user.write("old", certificate(49) + certificate(20))
    user.write("huge", bytes(1024 * 1024 + 1))
    assert cause in user.refusal("condor_submit", f"{SLEEPER}{line}\nqueue\n")
    assert not user.statuses()


def test_schedd_refuses_tokens_where_the_site_keeps_none(own_pool):
    user = own_pool()
    text = f"{SLEEPER}use_oauth_services = box\nqueue\n"
    name = eventually(lambda: user.rows("condor_status -schedd -af Name"))[0][0]
    for options in ("", f"-name {name}"):
        assert "SEC_CREDENTIAL_DIRECTORY_OAUTH" in user.refusal(f"condor_submit {options}", text)


def test_credential_that_is_gone_at_the_start_holds_the_job(user):
    proxy = user.write("proxy", "SECRET")
    job = user.submit(SLEEPER, "x509userproxy = proxy", "hold = true", "queue")
    proxy.unlink()
    user.out(f"condor_release {job}")
    ad = user.reaches(job, HELD)
    assert ad["HoldReasonCode"] == 4 and f"{proxy}: No such file" in ad["HoldReason"]
    assert not ad.get("NumJobStarts")
