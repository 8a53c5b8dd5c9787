"""condor_dashboard and condor_plot on a pool, and what a browser makes of them."""

import http.client
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import quote, urlsplit

import pytest

from tests.support.logs import Run, log_of
from tests.support.pool import SystemPool, static_slots
from tests.support.programs import CHECKOUT
from tests.support.user import OWNER, RUNNING, SLEEPER, User
from tests.support.waiting import DEADLINE, eventually

POOL_CONFIG = """
    NUM_CPUS = 8
    MEMORY = 8192
    UID_DOMAIN = example.org
"""

HOSTILE = "<script>window.ran=1</script><img src=x onerror=window.ran=1>'&amp;\x1b[2J"
AS_TEXT = HOSTILE.replace("\x1b", r"\x1b")

BROWSER_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1200,900"]


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def prefer(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def open(self, url):
        self.driver.get(url)

    def each(self, selector, expression="e.textContent"):
        return self.driver.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector)

    def rows(self, section):
        """The cells that have text, of each row but the headings."""
        cells = "[...e.cells].map(cell => cell.textContent).filter(text => text)"
        return self.each(f"#{section} tr", cells)[1:]

    def follow(self, selector):
        self.open(self.each(selector, "new URL(e.getAttribute('href'), location).href")[0])

    def assert_inert(self):
        """No user's text has become an element, and nothing was refused or missing."""
        assert self.driver.execute_script("return window.ran") is None
        assert not self.each("main script, main img, svg script, svg img, parsererror")
        assert not self.driver.get_log("browser")


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in BROWSER_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield Browser(driver)


@contextmanager
def serving(user, options=""):
    """The address of a dashboard, which has to stop cleanly and to have finished every answer."""
    with user.start(f"condor_dashboard {options}") as server:
        try:
            yield server.stdout.readline().strip()
            server.terminate()
            complaints = server.communicate(timeout=DEADLINE)[1]
            assert server.returncode == 0 and "not finished" not in complaints, complaints
        finally:
            server.kill()


@pytest.fixture(scope="module")
def dashboard(pool):
    with serving(User(pool)) as url:
        yield url


def ask(url, method="GET", **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=DEADLINE)
    connection.request(method, url.split(parts.netloc, 1)[1], headers=headers)
    with connection.getresponse() as answer:
        answer.text = answer.read().decode()
    connection.close()
    return answer


def samples(url):
    lines = re.sub(r',name="[^"]*"', "", ask(url).text).splitlines()
    return {name: float(value) for name, value in (x.split() for x in lines if x[0] != "#")}


# In a browser

@pytest.mark.parametrize("ending", ["html", "svg"])
def test_a_plot_is_drawn_to_scale_and_names_stay_text(browser, user, ending):
    user.write("job.log", log_of([Run(HOSTILE + "\udcff", 0, 360, node=HOSTILE),
                                  Run("b", 360, 1080, code=1)]))
    user.out(["condor_plot", "job.log", "-title", HOSTILE, "-output", f"plot.{ending}"])
    paper = ("section", "backgroundColor") if ending == "html" else (".paper", "fill")
    browser.open((user.dir / f"plot.{ending}").as_uri())
    for scheme, colour in ("light", "rgb(255, 255, 255)"), ("dark", "rgb(23, 27, 35)"):
        browser.prefer(scheme)
        assert browser.each(paper[0], f"getComputedStyle(e).{paper[1]}")[0] == colour
    browser.assert_inert()
    assert browser.driver.title == AS_TEXT
    assert browser.each(".host title")[0] == AS_TEXT + "\\xff\n1 run"
    assert browser.each(".job title") == [f"7.0 {AS_TEXT}\nrunning: 6 min",
                                          "7.1 \nqueued: 6 min\nran and failed: 18 min"]
    first, wait, second = browser.each(".job rect", "e.getBoundingClientRect().toJSON()")
    assert second["width"] == pytest.approx(3 * first["width"], abs=1)
    assert second["left"] == pytest.approx(first["right"], abs=1) and wait["left"] == first["left"]
    assert len(browser.each("#load .stack path")) == 3 and len(browser.each(".bin")) == 2
    assert all(browser.each(".chart text", """
        e.getBoundingClientRect().right <= e.ownerSVGElement.getBoundingClientRect().right"""))


def test_the_pool_as_it_is_carved_up_and_shared(browser, user, dashboard):
    browser.open(dashboard)
    ana = user.submit(SLEEPER, "accounting_group_user = ana\nrequest_cpus = 2",
                      "request_memory = 1024\nqueue 4")
    eventually(lambda: user.statuses() == [RUNNING] * 4)
    user.submit(SLEEPER, "accounting_group_user = ben\nqueue 2\nhold = true\nqueue")

    # The page that is open follows by itself.
    eventually(lambda: browser.rows("queues") == [["ana", "4", "0", "0"], ["ben", "0", "2", "1"]])
    eventually(lambda: [row[:3] for row in browser.rows("shares")[:2]] == [["ana", "8", "6"],
                                                                           ["ben", "0", "2"]])
    eventually(lambda: len(browser.each(".piece[href^=job]")) == 8)
    eventually(lambda: browser.each("#pulse") == ["live"])
    eventually(lambda: browser.each(".gauge span") == ["Cores", "8 of 8", "Memory", "4 GB of 8 GB"])
    assert browser.each(".piece .used", "e.getAttribute('x')") == ["0%", "25%", "50%", "75%"]
    assert browser.each(".piece .unused", "e.getAttribute('width')") == ["12.5%"] * 4
    loaded = browser.driver.execute_script("return performance.getEntriesByType('resource')")
    assert loaded and all(entry["name"].startswith(dashboard) for entry in loaded)

    browser.follow(".machine h3 a")
    assert sorted(row[1:3] for row in browser.rows("claims")) == [
        ["ana", f"{ana}.{proc}"] for proc in range(4)]
    browser.follow("#claims a[href^=job]")
    assert browser.each(".tile b")[0] == "running" and browser.each("#timeline .job")
    browser.assert_inert()


def test_a_job_with_its_explanation_and_a_hostile_name(browser, user, dashboard):
    cluster = user.submit(SLEEPER, f"batch_name = {HOSTILE}\nrequirements = false\nqueue 2")
    user.out(["condor_hold", "-reason", HOSTILE, f"{cluster}.1"])
    eventually(lambda: f"user?name={OWNER}" in ask(dashboard).text.split("id='shares'")[0])
    browser.open(dashboard)
    browser.prefer("dark")
    assert browser.each("section", "getComputedStyle(e).backgroundColor")[0] == "rgb(23, 27, 35)"
    browser.follow(f"#queues .user[title^={OWNER}]")
    assert browser.rows("queued")[0][:2] == [str(cluster), AS_TEXT[:45] + "..."]
    browser.assert_inert()

    browser.follow("#queued a")
    assert browser.each("h1") == [f"Cluster {cluster}: {AS_TEXT}"]
    assert [row[:2] for row in browser.rows("jobs")] == [[f"{cluster}.1", "held"],
                                                         [f"{cluster}.0", "idle"]]
    browser.assert_inert()

    browser.follow("#jobs a")
    assert "held" in browser.each(".finding h3")[0] and AS_TEXT in browser.each("#why")[0]
    browser.assert_inert()
    browser.open("about:blank")


# Without one

def test_a_cluster_and_a_dag_are_drawn_from_the_schedd(user, dashboard):
    user.script("job.sh", "test $1 = 0")
    cluster = user.submit("executable = job.sh\narguments = $(Process)\nbatch_name = sweep",
                          "queue 3")
    user.write("node.sub", "executable = /bin/true\nqueue\n")
    user.write("inner.dag", "JOB deep node.sub\n")
    user.write("flow.dag", "JOB first node.sub\nSUBDAG EXTERNAL sub inner.dag\n")
    dag = user.submitted("condor_submit_dag flow.dag")
    user.all_finish(cluster, 3)
    user.finishes(dag)

    drawn = user.out(f"condor_plot {cluster}")
    assert drawn.startswith(f"Cluster {cluster}: sweep\n3 jobs on 1 host")
    assert "1 succeeded, 2 failed" in drawn
    failed = re.search("They are jobs(.*)", ask(f"{dashboard}job?id={cluster}").text)[1]
    assert re.findall(r">([\d.]+)</a>", failed) == [f"{cluster}.1", f"{cluster}.2"]
    drawn = user.out(f"condor_plot {dag}")
    assert drawn.startswith(f"DAG {dag}: flow.dag")
    assert sorted(re.findall(r"^  ([a-z]+) ", drawn, re.MULTILINE)) == ["deep", "first"]
    assert "has a cluster 999" in user.refusal("condor_plot 999")
    assert " deep</a>" in ask(f"{dashboard}job?id={dag}").text


def test_nothing_is_served_without_the_secret_and_nothing_changed(dashboard):
    root, secret = re.fullmatch(r"(http://127\.0\.0\.1:\d+/)([0-9a-f]{32})/", dashboard).groups()
    for path in "", "metrics", "page.css", f"{secret[:-1]}/", f"{secret}0/", f"x/{secret}/":
        assert ask(root + path).status == 403, path
    assert ask(root + "metrics", Authorization="Bearer ").status == 403
    assert ask(root + "metrics", Authorization=f"Bearer {secret}").status == 200
    assert ask(root + secret).getheader("Location") == f"{secret}/"
    assert ask(dashboard, "POST").status == 405
    for path in "../page.css", "job", "job?id=999", "job?id=%", "machine?name=x":
        assert ask(dashboard + path).status == 404, path

    page = ask(dashboard + "?from=99")
    assert page.status == 200 and secret not in page.text
    assert page.getheader("Content-Security-Policy").startswith("default-src 'none';")
    assert page.getheader("Referrer-Policy") == "no-referrer"
    assert "<script>" not in ask(f"{dashboard}user?name={quote(HOSTILE)}").text


def test_a_visitor_cannot_choose_where_it_connects(dashboard):
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        address = quote(f"<127.0.0.1:{decoy.getsockname()[1]}>")
        assert ask(f"{dashboard}job?id=1&schedd={address}").status == 404
        decoy.setblocking(False)
        pytest.raises(BlockingIOError, decoy.accept)


def test_a_kept_secret_and_none(user):
    with serving(user, "-secret-file secret") as url:
        assert url.endswith(f"/{user.read('secret')}/")
        assert "in use" in user.refusal(f"condor_dashboard -port {urlsplit(url).port}")
    with serving(user, "-secret-file secret -metrics-only") as url:
        assert url.endswith(f"/{user.read('secret')}/metrics") and ask(url).status == 200
        assert ask(url.removesuffix("metrics")).status == 404
    with serving(user, "-no-secret") as url:
        assert urlsplit(url).path == "/" and ask(url, Host="localhost:80").status == 200
        assert ask(url, Host="rebound.example").status == 403
    user.write("open", "x" * 32)
    user.write("short", "x", mode=0o600)
    assert "open to everyone" in user.refusal("condor_dashboard -secret-file open")
    assert "16 or more" in user.refusal("condor_dashboard -secret-file short")


def test_a_daemon_that_hangs_delays_only_its_own_pages(pool, dashboard):
    negotiator = pool.daemon("condor_negotiator")
    waiting = http.client.HTTPConnection(urlsplit(dashboard).netloc, timeout=DEADLINE)
    negotiator.kill(signal.SIGSTOP)
    try:
        with socket.create_connection((waiting.host, waiting.port)) as impatient:
            impatient.sendall(f"GET {urlsplit(dashboard).path} HTTP/1.1\r\n\r\n".encode())
            waiting.request("GET", urlsplit(dashboard).path)
        assert ask(dashboard + "machines").status == 200
    finally:
        negotiator.kill(signal.SIGCONT)
    assert b"Shares against entitlement" in waiting.getresponse().read()
    waiting.close()


def test_groups_and_static_slots(own_pool):
    user = own_pool(static_slots(4) + """
        UID_DOMAIN = example.org
        GROUP_NAMES = physics
        GROUP_QUOTA_physics = 3
    """)
    user.submit(SLEEPER, "accounting_group = physics\naccounting_group_user = ben\nqueue 5")
    eventually(lambda: user.statuses().count(RUNNING) == 3)
    user.submit(SLEEPER, "accounting_group = physics\naccounting_group_user = ana\nqueue")
    with serving(user) as url:
        def words():
            return " ".join(re.sub("<[^>]*>", " ", ask(url).text).split())

        eventually(lambda: re.search(r"physics 3 3 physics.ana 0 1 \d+ physics.ben 3 2 ", words()))
        eventually(lambda: "Cores 3 claimed of 4 Memory 3 GB claimed of 4 GB" in words())


def test_it_shows_only_what_its_user_may_see(running, site):
    pool = running(SystemPool(site, f"DENY_READ = {site.bob.name}@*"))
    cluster = User(pool, site.alice).submit(SLEEPER, "batch_name = private\nhold = true\nqueue")
    with serving(User(pool, site.alice)) as url:
        assert "private" in ask(f"{url}job?id={cluster}").text
    with serving(User(pool, site.bob)) as url:
        for page in ask(url), ask(f"{url}job?id={cluster}"):
            assert page.status == 503 and "DENY_READ" in page.text and "private" not in page.text
        told = samples(url + "metrics")
        assert all(name.startswith("kuntur_up") and not told[name] for name in told)


def test_metrics_count_what_happened(user, dashboard):
    before = samples(dashboard + "metrics")
    user.all_finish(user.submit("executable = /bin/true\nqueue 5"), 5)
    user.submit(SLEEPER, "hold = true\nqueue 2")
    after = samples(dashboard + "metrics")

    def growth(name, daemon):
        return after[f'kuntur_{name}{{daemon="{daemon}"}}'] - before[
            f'kuntur_{name}{{daemon="{daemon}"}}']

    assert growth("job_start_latency_seconds_count", "schedd") == 5
    assert growth("job_launch_seconds_count", "schedd") == 5
    assert 0 < growth("job_launch_seconds_sum", "schedd") <= growth(
        "job_start_latency_seconds_sum", "schedd")
    assert growth("queue_commit_seconds_sum", "schedd") > 0
    assert growth("match_pass_seconds_count", "negotiator") > 0
    for daemon in "collector", "negotiator", "schedd", "startd":
        assert after[f'kuntur_up{{daemon="{daemon}"}}'] == 1
        assert growth("event_loop_lag_seconds_sum", daemon) > 0
    assert after['kuntur_jobs{daemon="schedd",state="held"}'] == 2
    assert after['kuntur_cores{state="claimed"}'] + after['kuntur_cores{state="free"}'] == 8
    buckets = [count for name, count in after.items() if "job_launch_seconds_bucket" in name]
    assert buckets == sorted(buckets) and buckets[-2] == buckets[-1] >= 5


def test_promtool_accepts_the_metrics(dashboard):
    promtool = shutil.which("promtool") or shutil.which(CHECKOUT / "build/promtool")
    if not promtool:
        pytest.skip("promtool is not on the PATH, and `make check` has not unpacked it")
    text = ask(dashboard + "metrics").text
    done = subprocess.run([promtool, "check", "metrics"], input=text, text=True,
                          capture_output=True)
    assert "histogram" in text and (done.returncode, done.stdout + done.stderr) == (0, "")
