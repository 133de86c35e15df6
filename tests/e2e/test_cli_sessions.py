"""The commands that list, steer and watch what a server holds."""

import json
import subprocess
import time

from processes import wait_until

CAR = ("--env", "MountainCar-v0", "--learner", "cmac")


def test_listings_show_spaces_options_and_defaults(quarry):
    envs = {env["name"]: env for env in quarry.json("envs")["environments"]}
    velocity = envs["MountainCar-v0"]["spec"]["seats"][0]["observation"][1]
    assert (velocity["name"], velocity["high"]) == ("velocity", 0.07)
    assert "velocity: -0.07 to 0.07" in quarry("envs", "mountaincar-v0").stdout
    for learner in quarry.json("learners")["learners"]:
        assert "gamma" in [option["name"] for option in learner["options"]]
    assert 'did you mean "cmac"' in quarry.error("learners", "cmak")


def test_the_reference_is_current(quarry, repository):
    page = (repository / "docs/reference.md").read_text()
    assert quarry("reference").stdout == page, "run: build/bin/quarry reference > docs/reference.md"


def test_a_detached_session_is_steered_to_its_end(server):
    quarry = server.quarry
    started = quarry.json("train", *CAR, "--name", "car", "--checks", "none", "--detach")
    assert started["session"] == "car"
    paused = quarry.json("session", "pause", "car")
    assert paused["state"] == "paused"
    target = paused["steps"] + 500
    quarry("session", "resume", "car", "--steps", target)
    reports = [json.loads(line) for line in quarry("watch", "car", "--json").stdout.splitlines()]
    assert (reports[-1]["state"], reports[-1]["steps"]) == ("finished", target)
    session = quarry.json("session", "get", "car")
    assert (session["name"], session["steps"]) == ("car", target) and session["episodes"] > 0
    assert quarry.json("session", "eval", "car", "--episodes", 3) == quarry.json(
        "eval", "car", "--episodes", 3
    )
    assert "finished" in quarry("session", "list").stdout
    quarry("session", "delete", "car")
    assert '"car"' in quarry.error("session", "get", "car")


def test_a_checkpoint_moves_between_servers(start_server, tmp_path):
    here, there = start_server().quarry, start_server().quarry
    run = here.json("train", *CAR, "--name", "car", "--steps", 300)
    saved = here.json("checkpoint", "save", "car", "--name", "first")
    assert (saved["steps"], saved["digest"]) == (300, run["digest"])
    assert saved in here.json("checkpoint", "list", "car")["checkpoints"]
    here("checkpoint", "download", "car/first")
    assert "exists" in here.error("checkpoint", "download", saved["name"])

    uploaded = there.json("checkpoint", "upload", tmp_path / "car-first.quarry")
    assert there.json("inspect", uploaded["name"])["digest"] == run["digest"]
    branch = there.json("session", "create", "--from", uploaded["name"], "--name", "branch")
    assert branch["steps"] == 300
    there("checkpoint", "delete", uploaded["name"])
    names = [each["name"] for each in there.json("checkpoint", "list")["checkpoints"]]
    assert not any(name.startswith("uploads/") for name in names)


def test_health_follows_the_server(server, quarry):
    assert quarry.json("health", env={"QUARRY_SERVER": server.address})["serving"]
    server.stop()
    assert server.address in quarry.error("health", "--server", server.address)


def test_train_waits_for_a_restarted_server(server):
    flags = ("--name", "car", "--steps", 10**12, "--checks", "none", "--json")
    process = server.quarry.spawn("train", *CAR, *flags)
    while not process.stderr.readline().startswith("["):
        assert process.poll() is None
    server.restart()
    steps = server.quarry.json("session", "pause", "car")["steps"] + 100
    server.quarry("session", "resume", "car", "--steps", steps)
    assert json.loads(process.communicate()[0])["steps"] == steps


def test_credentials_open_a_secure_server(start_server, quarry, tmp_path):
    server = start_server("--secure", tcp=True)
    command = ["quarryd", "credentials", "--data-dir", server.data_dir, "--address", server.address]
    text = subprocess.check_output([*command, "--name", "ada", "--role", "member"], text=True)
    # As PowerShell's ">" saves it.
    (tmp_path / "ada.json").write_text(text, encoding="utf-16")
    wait_until(lambda: not quarry("--credentials", "ada.json", "envs", check=False).returncode)
    run = quarry.json("train", *CAR, "--steps", 60, env={"QUARRY_CREDENTIALS": "ada.json"})
    assert quarry.json("--credentials", "ada.json", "session", "get", run["session"])["steps"] == 60
    assert "no answer" in server.quarry.error("session", "list")

    token = json.loads(text)["token"]
    (tmp_path / "cut.json").write_text(text[: text.index(token) + len(token)])
    message = quarry.error("--credentials", "cut.json", "session", "list")
    assert "is not JSON" in message and token not in message


def test_a_command_waits_a_moment_for_a_server_that_is_starting(server):
    server.stop()
    asking = server.quarry.spawn("session", "list")
    time.sleep(0.05)
    server.start()
    assert asking.wait() == 0, asking.stderr.read()
