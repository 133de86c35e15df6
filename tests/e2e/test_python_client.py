"""Connecting, sessions, checkpoints and installation."""

import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import quarry_rl
from quarry_rl import messages as pb


def test_a_private_server_stops_with_its_client_and_keeps_a_folder_it_is_given(tmp_path):
    with quarry_rl.connect(data_dir=tmp_path) as q:
        q.create_session("CartPole-v1", "cmac", name="kept", steps=100).wait()
    assert not os.path.exists(q.address.removeprefix("unix:"))
    with pytest.raises(quarry_rl.QuarryError, match="client is closed"):
        q.sessions()
    with quarry_rl.connect(data_dir=tmp_path) as q:
        assert q.session("kept").progress().steps == 100
        with pytest.raises(quarry_rl.UnavailableError, match="did not start"):
            quarry_rl.connect(data_dir=tmp_path)


def test_a_script_that_closes_nothing_exits_cleanly_and_leaves_nothing():
    script = (
        "import quarry_rl; q = quarry_rl.connect(); env = q.make('CartPole-v1'); env.reset();"
        "print(q.address.removeprefix('unix:'), end='')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert not os.path.exists(os.path.dirname(result.stdout))


def test_with_no_quarryd_it_says_how_to_start_one(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ConnectionError, match=r"no quarryd on PATH.*dev build.*HOST:50051"):
        quarry_rl.connect()


def test_a_private_server_starts_beside_a_standing_ones_settings(monkeypatch, tmp_path):
    (deep := tmp_path / ("d" * 110)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    monkeypatch.setenv("QUARRY_SECURE", "1")
    with quarry_rl.connect() as q:
        assert q.address.startswith("unix:") and q.sessions() == []


def test_a_server_on_this_machine_is_reached_past_a_proxy(start_server, monkeypatch):
    server = start_server(tcp=True)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "example.org")
        with quarry_rl.connect(server.address) as q:
            assert q.sessions() == []


def test_numbers_may_be_numpys_or_floats_and_slips_are_named(q):
    session = q.create_session("CartPole-v1", "cmac", steps=1e2, seed=np.int64(3), checks="none")
    assert session.wait().steps == 100
    assert session.describe().config.checks == pb.CHECKS_NONE
    for call, message in (
        (lambda: q.create_session("CartPole-v1", "cmac", steps=0), "steps is 0; .* from 1"),
        (lambda: q.create_session("CartPole-v1", "cmac", seed=-1), "seed is -1"),
        (lambda: q.create_session("CartPole-v1", "cmac", checks="all"), "quick, full or none"),
        (lambda: q.create_session("CartPole-v1", options={"gamma": 0.9}), "none is named"),
        (lambda: session.evaluate(2.5), "episodes is 2.5"),
        (lambda: q.make_vec("CartPole-v1", 2**40), "num_envs is 1099511627776"),
        (lambda: q.compare("CartPole-v1", ["cmac"], vary={"tiles": 4}), "list of values"),
    ):
        with pytest.raises(quarry_rl.InvalidArgumentError, match=message):
            call()
    with pytest.raises(TypeError, match=r"connect\(\) in each process"):
        pickle.dumps(session)


def test_the_environment_names_the_server(server, monkeypatch):
    monkeypatch.setenv("QUARRY_SERVER", server.address)
    with quarry_rl.connect() as q:
        assert q.address == server.address


def test_a_session_is_steered_watched_saved_and_restored(q, tmp_path):
    session = q.create_session(
        "CartPole-v1", "cmac", steps=500, options={"gamma": 0.9}, paused=True
    )
    assert session.progress().state == pb.Progress.STATE_PAUSED
    assert session.describe().config.seats["agent"].options["gamma"] == "0.9"
    session.resume()
    curve = [point.steps for report in session.metrics() for point in report.curve]
    assert curve == sorted(set(curve))
    assert curve[0] == 50
    assert session.evaluate(7).episodes == 7
    assert session.render().dtype == np.uint8

    branch = q.restore_session(session.save(tmp_path / "half.quarry"))
    for each in (session, branch):
        each.resume(steps=1000)
        assert each.wait().steps == 1000
    saved = session.checkpoint("whole")
    assert saved.digest == branch.checkpoint().digest
    assert saved.name in [checkpoint.name for checkpoint in q.checkpoints.list(session.name)]
    uploaded = q.checkpoints.upload(q.checkpoints.download(saved.name, tmp_path / "whole.quarry"))
    assert uploaded.digest == saved.digest

    session.delete()
    with pytest.raises(quarry_rl.NotFoundError, match=session.name):
        session.save(tmp_path / "half.quarry")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["half.quarry", "whole.quarry"]
    assert q.restore_session(tmp_path / "half.quarry").progress().steps == 500


def test_a_file_that_is_no_checkpoint_is_named(q, tmp_path):
    with pytest.raises(FileNotFoundError):
        q.load(tmp_path / "map.quarry")
    (tmp_path / "map.quarry").write_text("not a map")
    with pytest.raises(quarry_rl.QuarryError, match="checkpoint"):
        q.load(tmp_path / "map.quarry")


@pytest.mark.parametrize("source", ["folder", "wheel", "git"])
def test_it_installs_and_runs_outside_the_checkout(repository, server, tmp_path, source):
    def run(*command, **options):
        return subprocess.run(command, check=True, cwd=tmp_path, **options)

    copy = tmp_path / "copy"
    unbuilt = shutil.ignore_patterns("messages.binpb", "messages.pyi", "__pycache__")
    for folder in ("proto", "client/python"):
        shutil.copytree(repository / folder, copy / folder, ignore=unbuilt)
    target = copy / "client/python"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", target)
        (target,) = tmp_path.glob("dist/*-py3-none-any.whl")
        assert {"quarry_rl/py.typed", "quarry_rl/messages.pyi"} < {
            *zipfile.ZipFile(target).namelist()
        }
    elif source == "git":
        git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for command in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            run(*git, *command)
        target = f"git+{copy.as_uri()}#subdirectory=client/python"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", "site", target)
    shutil.rmtree(copy)

    script = (
        "import sys, quarry_rl; assert quarry_rl.__file__.startswith(sys.argv[1]);"
        "quarry_rl.connect(sys.argv[2]).make('CartPole-v1').reset()"
    )
    site = str(tmp_path / "site")
    run(sys.executable, "-c", script, site, server.address, env={"PYTHONPATH": site})


def test_a_credentials_file_opens_a_secure_server(start_server, tmp_path, monkeypatch):
    server = start_server("--secure", tcp=True)
    flags = ["--data-dir", server.data_dir, "--address", server.address, "--name", "ada"]
    text = subprocess.check_output(
        ["quarryd", "credentials", *flags, "--role", "member"], text=True
    )
    path = tmp_path / "ada.json"
    # As PowerShell's `>` saves it.
    path.write_text(text, encoding="utf-16", newline="\r\n")
    monkeypatch.setenv("QUARRY_CREDENTIALS", str(path))
    with quarry_rl.connect() as q:
        env = q.make("CartPole-v1")
        agent = q.learner("cmac", env.observation_space, env.action_space).learn(env, 10)
        assert q.load(agent.save(tmp_path / "map.quarry")).steps == 10

    path.write_text(json.dumps(json.loads(text) | {"token": "wrong"}))
    with pytest.raises(quarry_rl.AccessError, match="token"):
        quarry_rl.connect(credentials=path)
    for damaged, message in ((text[:40], "not a JSON file"), ("{}", 'no text for "address"')):
        path.write_text(damaged)
        with pytest.raises(quarry_rl.InvalidArgumentError, match=message):
            quarry_rl.connect(credentials=path)
