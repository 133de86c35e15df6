"""The live page, in a real browser and as plain HTTP."""

import base64
import http.client
import json
import ssl
from pathlib import Path

import pytest
import serving as s
from browsing import chromium
from members import connect_as, issue_file
from playwright.sync_api import expect
from processes import wait_until
from quarry_rl import messages as pb

PAGE = ("--web-listen", "127.0.0.1:0")
OF_A_SESSION = ["/api/session?name=run", "/api/curves?name=run", "/api/map?name=run&seat=agent"]
ROUTES = ["/", "/live.js", "/plots.js", "/api/sessions", *OF_A_SESSION]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser, request):
    """Leaves a screenshot in build/screenshots. Script errors and outside requests fail a test."""
    pages, faults = [], []

    def open_at(url, **options):
        page = browser.new_page(viewport={"width": 1280, "height": 1000}, **options)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url)
        pages.append(page)
        return page

    yield open_at
    for page in pages:
        page.screenshot(
            path=Path(request.config.rootpath, f"build/screenshots/{request.node.name}.png"),
            full_page=True,
        )
        page.close()
    assert not faults


def fetch(server, path, method="GET", trust=None, **headers):
    address = server.ready["web_listen"]
    link = (
        http.client.HTTPSConnection(address, context=trust)
        if trust
        else http.client.HTTPConnection(address)
    )
    link.request(method, path, headers={name.replace("_", "-"): headers[name] for name in headers})
    response = link.getresponse()
    answer = response.status, response.read().decode()
    link.close()
    # 503 says that the session is in the middle of a long step.
    return fetch(server, path, method, trust, **headers) if answer[0] == 503 else answer


def wait_for_change(locator):
    before = locator.inner_html()
    wait_until(lambda: locator.inner_html() != before)


def test_the_page_follows_a_training_run(start_server, open_page):
    server = start_server(*PAGE)
    page = open_page(f"http://{server.ready['web_listen']}/")
    expect(page.get_by_text("There are no sessions yet")).to_be_visible()

    s.create(server.rpc, "car", steps=300, env="MountainCar-v0", learner="fuzzy-qmap")
    expect(page.locator(".map-note")).to_have_text("fuzzy-qmap at step 300")
    s.resume(server.rpc, "car", 3000)
    expect(page.locator(".map-note")).to_have_text("fuzzy-qmap at step 3,000")
    expect(page.locator("header .state")).to_have_text("finished")
    expect(page.locator(".figures")).to_contain_text("steps3,000")
    expect(page.locator("[data-name=curve] svg")).to_contain_text("greedy checks")
    expect(page.locator("[data-name=policy] svg")).to_contain_text("velocity")
    first_rule = server.quarry.json("rules", "sessions/car")["rules"][0]
    expect(page.locator(".rules tbody tr").first).to_contain_text(first_rule["condition"])
    wait_for_change(page.locator(".scene"))


def test_the_page_follows_a_hunt(start_server, open_page):
    server = start_server(*PAGE)
    seats = ["hunter_0=qsom", "hunter_1=qsom", "hunter_2=chase", "hunter_3=remote"]
    server.quarry(
        "session",
        "create",
        "--env=PreyHunters-v0",
        "--name=hunt",
        *(f"--seat={seat}" for seat in seats),
    )
    page = open_page(f"http://{server.ready['web_listen']}/")
    seat = page.locator(".seats tbody tr", has_text="hunter_3").filter(has_text="remote")
    expect(seat).to_contain_text("empty")
    expect(page.locator("header .state")).to_have_text("waiting")

    hunter = server.quarry.spawn("join", "hunt", "--seat=hunter_3", "--delay=5ms")
    expect(seat).to_contain_text("connected")
    expect(page.locator(".scene circle")).to_have_count(5)
    wait_for_change(page.locator(".scene"))
    expect(page.locator("[data-name=curve] svg")).to_be_visible()
    hunter.kill()
    expect(seat).to_contain_text("link lost")
    page.get_by_label("Seat", exact=True).select_option("hunter_1")
    expect(page.locator("[data-name=value] svg")).to_be_visible()


def test_a_member_signs_in_and_sees_their_own_words_as_text(start_server, open_page, tmp_path):

    server = start_server("--secure", *PAGE, tcp=True)
    markup = "<img src=x onerror=alert(1)>"
    for name in ("ada", "bob"):
        file = issue_file(server, tmp_path, name)
        with connect_as(file) as q:
            spec = pb.SeatSpec(
                name="agent",
                observation=[pb.Dimension(name=markup, low=0, high=1)],
                action=[pb.Dimension(name="move", low=0, high=1, whole=True)],
            )
            config = pb.SessionConfig(
                client_env=pb.EnvironmentSpec(seats=[spec]), learner=pb.Player(name="cmac")
            )
            request = pb.CreateSessionRequest(name=f"of-{name}", config=config)
            q.connection.call("CreateSession", request, pb.Session)
    login = {"username": "", "password": json.loads(file.read_text())["token"]}
    page = open_page(
        f"https://{server.ready['web_listen']}/", ignore_https_errors=True, http_credentials=login
    )
    expect(page.locator("#sessions .name")).to_have_text(["of-bob"])
    expect(page.locator(".seats")).to_contain_text(markup)
    expect(page.locator("img")).to_have_count(0)
    page.evaluate("location.hash = 'of-ada'")
    expect(page.get_by_role("alert")).to_contain_text("belongs to someone else")


def test_other_sites_and_methods_are_refused(start_server):
    server = start_server(*PAGE, "--web-host", "lab.example,Other.example")
    s.create(server.rpc, "run", steps=100)
    own = server.ready["web_listen"]
    for path in ROUTES:
        for host in (own, "localhost:9", "[::1]", "LAB.example:8080", "other.example"):
            assert fetch(server, path, Host=host, Origin=f"http://{host}")[0] == 200
        for host in ("evil.example", "localhost.evil.example:80", "127.0.0.1.evil.example", ""):
            assert fetch(server, path, Host=host)[0] == 403
        for origin in ("http://evil.example", "null", "http://127.0.0.1:9"):
            assert fetch(server, path, Origin=origin)[0] == 403
        assert fetch(server, path, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script")[0] == 403
        for method in ("POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
            assert fetch(server, path, method)[0] == 405
    assert fetch(server, "/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")[0] == 200
    for path in ("/../security/own.pem", "/api/session?name=absent", "/api/map?name=run&seat=x"):
        assert fetch(server, path)[0] == 404
    assert fetch(server, "/", Padding="x" * 40_000)[0] == 431


def test_beyond_loopback_every_route_needs_a_live_token(start_server, tmp_path):
    server = start_server("--web-listen", "0.0.0.0:0")
    server.ready["web_listen"] = server.ready["web_listen"].replace("0.0.0.0", "127.0.0.1")
    s.create(server.rpc, "run", steps=100)
    watch = json.loads(issue_file(server, tmp_path, "eve", "watch").read_text())
    trust = ssl.create_default_context(cadata=watch["certificate"])

    def statuses(authorization):
        return {fetch(server, path, trust=trust, Authorization=authorization)[0] for path in ROUTES}

    wait_until(lambda: statuses(f"Bearer {watch['token']}") == {200})
    assert statuses("Basic " + base64.b64encode(f"x:{watch['token']}".encode()).decode()) == {200}
    assert statuses("") == statuses("Bearer wrong") == statuses("Basic !") == {401}
    s.quarryd("revoke", "eve", "--data-dir", server.data_dir)
    wait_until(lambda: statuses(f"Bearer {watch['token']}") == {401})


def test_only_an_owner_sees_what_was_learned(start_server, tmp_path):
    server = start_server("--secure", *PAGE, tcp=True)
    roles = {"ada": "member", "bob": "member", "eve": "watch"}
    files = {name: issue_file(server, tmp_path, name, role) for name, role in roles.items()}
    with connect_as(files["ada"]) as q:
        q.create_session("MountainCar-v0", "fuzzy-qmap", name="run", steps=300).wait()

    def map_for(name):
        issued = json.loads(files[name].read_text())
        trust = ssl.create_default_context(cadata=issued["certificate"])
        token = f"Bearer {issued['token']}"
        return fetch(server, OF_A_SESSION[-1], trust=trust, Authorization=token)

    wait_until(lambda: '"rules"' in map_for("ada")[1])
    assert map_for("bob")[0] == 403
    assert json.loads(map_for("eve")[1])["map"].keys() == {"note"}


def test_being_watched_changes_nothing_that_is_learned(start_server):
    server = start_server(*PAGE)
    for name in ("run", "alone"):
        s.create(server.rpc, name, steps=300, env="MountainCar-v0", learner="fuzzy-qmap")
        s.finish(server.rpc, name)
    wait_until(lambda: "film" in fetch(server, OF_A_SESSION[-1])[1])
    for name in ("run", "alone"):
        s.resume(server.rpc, name, 1000)
    for name in ("run", "alone"):
        assert {fetch(server, path)[0] for path in OF_A_SESSION} == {200}
        s.finish(server.rpc, name)
    digests = {
        server.quarry.json("inspect", f"sessions/{name}")["digest"] for name in ("run", "alone")
    }
    assert len(digests) == 1
