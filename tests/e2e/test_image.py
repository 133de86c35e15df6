"""The real Dockerfile, built and run by buildah, which needs root but no Docker engine."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from processes import wait_until

USER = 65532
BASE = "localhost/debian"
LISTENERS = ("QUARRY_LISTEN", "QUARRY_METRICS_LISTEN", "QUARRY_WEB_LISTEN")

pytestmark = [
    pytest.mark.soak,
    pytest.mark.timeout(3600),
    pytest.mark.skipif(
        os.geteuid() != 0 or not all(map(shutil.which, ("buildah", "debootstrap"))),
        reason="needs root, buildah and debootstrap",
    ),
]


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.fixture
def buildah(repository):
    """The command, on a store in build/image that has Debian as its base image."""
    folder = repository / "build/image"
    command = [
        "buildah",
        "--root",
        folder / "store",
        "--runroot",
        folder / "run",
        "--storage-driver=vfs",
    ]
    if not (folder / "debian/etc/debian_version").exists():
        folder.mkdir(exist_ok=True)
        run("debootstrap", "--variant=minbase", "bookworm", folder / "debian")
    if BASE not in run(*command, "images"):
        empty = run(*command, "from", "scratch")
        run(*command, "add", "--quiet", empty, folder / "debian", "/")
        # With the host's updates and language, the build can use the host's compiler cache.
        updates = folder / "security.list"
        updates.write_text("deb http://deb.debian.org/debian-security bookworm-security main\n")
        run(*command, "add", "--quiet", empty, updates, "/etc/apt/sources.list.d/")
        if "LANG" in os.environ:
            run(*command, "config", f"--env=LANG={os.environ['LANG']}", empty)
        run(*command, "commit", "--rm", empty, BASE)
    yield command
    run(*command, "rm", "--all")


def find_server(pid):
    if Path(f"/proc/{pid}/comm").read_text().strip() == "quarryd":
        return pid
    tasks = Path(f"/proc/{pid}/task").iterdir()
    children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    return next(filter(None, map(find_server, children)), None)


def test_the_image_trains_stops_and_resumes_from_its_volume(buildah, repository, quarry, tmp_path):
    cache = run("ccache", "--get-config", "cache_dir")
    build = [
        "bud",
        "--format=docker",
        "--isolation=chroot",
        "--pull-never",
        "--tag=localhost/quarry",
    ]
    build += [
        f"--build-arg=BASE={BASE}",
        f"--volume={cache}:/ccache",
        "--build-arg=CCACHE_DIR=/ccache",
    ]
    subprocess.run([*buildah, *build, repository], check=True)
    image = json.loads(run(*buildah, "inspect", "--type=image", "localhost/quarry"))
    config = image["Docker"]["config"]
    added = json.loads(image["Manifest"])["layers"][-1]["size"]
    print(f"the image adds {added / 1e6:.0f} MB to its base")
    assert 1e6 < added <= 120e6

    # Containers share the host's network here, so the listeners take free ports.
    options = ["--isolation=chroot", *(f"--env={name}=0.0.0.0:0" for name in LISTENERS)]
    for path in config["Volumes"]:
        volume = tmp_path / Path(path).name
        volume.mkdir()
        os.chown(volume, USER, USER)
        options.append(f"--volume={volume}:{path}")

    def in_new_container(*command):
        container = run(*buildah, "from", "--pull-never", "localhost/quarry")
        # Otherwise buildah may mount an empty volume of its own in place of the one it is given.
        run(*buildah, "config", *(f"--volume={path}-" for path in config["Volumes"]), container)
        return [*buildah, "run", *options, container, "--", *command]

    client = tmp_path / "client.json"

    def outside(*arguments):
        return quarry.json("--credentials", client, *arguments)

    def serve(use):
        with subprocess.Popen(
            in_new_container(*config["Entrypoint"]), stdout=subprocess.PIPE
        ) as runner:
            port = json.loads(runner.stdout.readline())["listen"].rpartition(":")[2]
            server = find_server(runner.pid)
            try:
                assert Path(f"/proc/{server}").stat().st_uid == USER
                admin = json.loads((tmp_path / "quarry/security/admin.json").read_text())
                client.write_text(json.dumps(admin | {"address": f"127.0.0.1:{port}"}))
                use()
            finally:
                os.kill(server, signal.SIGTERM)
            assert runner.wait(10) == 0

    steps = []

    def begin():
        assert "serving" in run(*in_new_container(*config["Healthcheck"]["Test"][1:]))
        quarry.against(json.loads(client.read_text())["address"]).error("session", "list")
        train = ["train", "--env=CartPole-v1", "--learner=q-learning"]
        assert outside(*train, "--steps=2000")["steps"] == 2000
        outside(*train, "--name=run", "--steps=10000000000", "--detach")
        steps.append(wait_until(lambda: outside("session", "get", "run")["steps"]))

    def go_on():
        steps.append(outside("session", "get", "run")["steps"])
        wait_until(lambda: outside("session", "get", "run")["steps"] > steps[1])

    serve(begin)
    saved = quarry.json("inspect", max((tmp_path / "quarry/sessions/run").glob("*.auto-*")))[
        "steps"
    ]
    serve(go_on)
    assert steps[0] <= saved <= steps[1]
