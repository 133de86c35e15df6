"""The files in deploy/, against a real server and a real Prometheus."""

import json
import os
import re
import shutil
import stat
import subprocess
import urllib.parse
import urllib.request

import kubernetes_validate
import pytest
import serving as s
import yaml
from members import connect_as
from processes import wait_until

SHARED = "/var/lib/quarry-shared"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def session_names(server):
    return set(re.findall(r'session="([^"]+)"', server.scrape()))


@pytest.fixture
def start_prometheus(repository, tmp_path):
    """With deploy/'s own config, but for the address, the folder and a shorter interval."""
    processes = []

    def start(server, monitor):
        config = (
            shutil.copytree(repository / "deploy/prometheus", tmp_path / "config")
            / "prometheus.yml"
        )
        text = config.read_text().replace(SHARED, str(monitor))
        config.write_text(
            text.replace("quarryd:9464", server.metrics_address).replace(": 5s", ": 200ms")
        )
        log = tmp_path / "prometheus.log"
        flags = [f"--config.file={config}", f"--storage.tsdb.path={tmp_path / 'samples'}"]
        with log.open("w") as stderr:
            command = ["prometheus", *flags, "--web.listen-address=127.0.0.1:0"]
            processes.append(subprocess.Popen(command, stderr=stderr))
        address = wait_until(lambda: re.search(r'"Listening on" address=(\S+)', log.read_text()))[1]
        wait_until(lambda: "Server is ready" in log.read_text())
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def query(expression):
            url = f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
            with direct.open(url) as response:
                found = json.load(response)["data"]["result"]
            return [sample for sample in found if sample["value"][1] != "NaN"]

        return query

    yield start
    for process in processes:
        with process:
            process.kill()


def dashboard_queries(repository):
    for file in (repository / "deploy/grafana/dashboards").glob("*.json"):
        for panel in json.loads(file.read_text())["panels"]:
            for target in panel["targets"]:
                yield target["expr"].replace("$__rate_interval", "1m").replace("$session", ".+")


def test_prometheus_scrapes_a_new_server_and_fills_every_panel(
    start_server, start_prometheus, repository, tmp_path
):
    monitor = tmp_path / "monitor"
    server = start_server("--secure", "--monitor-dir", monitor, tcp=True, metrics=True)
    query = start_prometheus(server, monitor)
    with connect_as(server.data_dir / "security/admin.json") as q:
        session = q.create_session("CartPole-v1", "q-learning", name="run", steps=2000)
        assert wait_until(lambda: query("quarry_session_steps_total == 2000"), seconds=60)
        queries = list(dashboard_queries(repository))
        assert len(queries) > 30
        for expression in queries:
            print(expression)
            wait_until(lambda: session.describe() and query(expression))  # noqa: B023
        for name in set(
            re.findall(r"\bquarry_\w+", (repository / "deploy/prometheus/alerts.yml").read_text())
        ):
            assert query(name), name
        session.delete()
    wait_until(lambda: not query('{session="run"}'))


def test_the_monitor_folder_lasts_and_lets_its_holder_only_watch(start_server, quarry, tmp_path):
    monitor = tmp_path / "monitor"
    server = start_server("--secure", "--monitor-dir", monitor, tcp=True)
    files = {file.name: file.read_bytes() for file in monitor.iterdir()}
    assert files.keys() == {"token", "ca.pem", "credentials.json"}
    assert not any(b"PRIVATE KEY" in content for content in files.values())
    assert {stat.S_IMODE(file.stat().st_mode) for file in monitor.iterdir()} == {0o640}
    server.restart()
    assert files == {file.name: file.read_bytes() for file in monitor.iterdir()}
    credentials = ("--credentials", monitor / "credentials.json")
    quarry(*credentials, "health")
    assert "role watch" in quarry.error(
        *credentials, "session", "create", "--env=CartPole-v1", "--name=x"
    )


def test_series_by_session_are_bounded_and_go_with_their_sessions(start_server):
    server = start_server("--metrics-sessions", 2, metrics=True)
    fixed = s.metrics(server).keys()
    for name in "abc":
        s.create(server.rpc, name, steps=200)
        s.finish(server.rpc, name)
    server.quarry("session", "create", "--env=PreyHunters-v0", "--name=waits")
    assert session_names(server) == {"a", "waits"}
    readings = s.metrics(server)
    assert readings["quarry_sessions_without_series"] == 2
    assert readings["quarry_longest_stall_seconds"] == 0
    recent = s.progress(server.rpc, "a").recent.mean_return
    assert readings['quarry_session_return{session="a",play="training"}'] == pytest.approx(recent)
    run("promtool", "check", "metrics", input=server.scrape())
    for name in ("a", "b", "c", "waits"):
        s.delete(server.rpc, name)
    assert s.metrics(server).keys() == fixed


def test_alerts_fire_when_they_should(repository):
    run("promtool", "test", "rules", repository / "deploy/prometheus/alerts_test.yml")


def test_the_hunt_profile_sets_itself_up_and_a_hunter_keeps_its_map(
    start_server, quarry, repository, tmp_path
):
    server = start_server("--secure", tcp=True)
    env = os.environ | {
        "QUARRY_DATA_DIR": str(server.data_dir),
        "HUNT_SERVER": server.address,
        "HUNT_SEATS": str(tmp_path),
        "HUNT_DELAY": "1ms",
    }
    learned = [0]
    for _ in range(2):
        run(repository / "deploy/hunt/setup", env=env)
        commands = [[repository / "deploy/hunt/play", f"hunter_{index}"] for index in range(4)]
        hunters = [subprocess.Popen(command, env=env, cwd=tmp_path) for command in commands]
        try:
            with connect_as(tmp_path / "hunter_0.json") as q:
                wait_until(lambda: q.session("hunt").describe().progress.steps > learned[-1] + 50)
        finally:
            for hunter in hunters:
                hunter.terminate()
            for hunter in hunters:
                hunter.wait()
        learned.append(quarry.json("inspect", "hunter_0")["steps"])
    assert learned[2] >= learned[1] + 40 >= 80
    assert len(s.quarryd("users", "--data-dir", server.data_dir).splitlines()) == 5


def test_compose_publishes_only_to_loopback_and_mounts_what_exists(repository):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(compose[0]) or subprocess.run([*compose, "version"]).returncode:
        pytest.skip("Docker Compose is not installed")
    config = run(*compose, "--profile=hunt", "config", "--format=json", cwd=repository)
    services = json.loads(config)["services"].values()
    assert {port["host_ip"] for each in services for port in each.get("ports", [])} == {"127.0.0.1"}
    mounts = [mount for each in services for mount in each["volumes"]]
    assert all(os.path.isdir(mount["source"]) for mount in mounts if mount["type"] == "bind")
    assert len({mount["source"] for mount in mounts if mount["source"].startswith("hunter")}) == 4


def test_the_dockerfile_passes_hadolint(repository):
    subprocess.run(["hadolint", repository / "Dockerfile"], check=True)


def test_kubernetes_manifests_fit_the_schemas(repository):
    folder = repository / "deploy/kubernetes"
    for name in yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]:
        manifest = yaml.safe_load((folder / name).read_text())
        kubernetes_validate.validate(manifest, "1.34", strict=True)
        manifest["spec"]["misspelt"] = True
        with pytest.raises(kubernetes_validate.ValidationError):
            kubernetes_validate.validate(manifest, "1.34", strict=True)
