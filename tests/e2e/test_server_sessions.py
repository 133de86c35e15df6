"""Sessions, their streams and their checkpoints, through a real server."""

import itertools
import math
import random

import numpy as np
import pytest
import serving as s
from processes import wait_until
from quarry_rl import messages as pb
from quarry_rl._stubs import method_path

State = pb.Progress


def watch_to(rpc, name, steps):
    """Run a paused session on to `steps`, and return every response of a complete watch."""
    stream = rpc.WatchTransitions(pb.WatchTransitionsRequest(name=name))
    next(stream)
    s.resume(rpc, name, steps)
    return list(stream)


def column(responses, pick):
    return b"".join(pick(response.transitions) for response in responses)


def trajectory(responses):
    fields = ("observations", "actions", "rewards", "next_observations")
    return [column(responses, lambda batch: batch.step_numbers)] + [
        column(responses, lambda batch, f=field: b"".join(getattr(t, f) for t in batch.seats))
        for field in fields
    ]


@pytest.mark.parametrize(
    ("env", "learner", "copies"),
    [
        ("MountainCar-v0", "fuzzy-qmap", 1),
        ("MountainCarPaper-v0", "fuzzy-qmap-paper", 1),
        ("CartPole-v1", "cmac", 4),
    ],
)
def test_a_killed_run_goes_on_as_one_that_never_stopped(start_server, env, learner, copies):
    setting = {"env": env, "learner": learner, "copies": copies, "checks": pb.CHECKS_NONE}
    crashing = start_server("--threads", 3, "--autosave", "10ms")
    s.create(crashing.rpc, "run", **setting)
    wait_until(lambda: any(kept.steps for kept in s.checkpoints(crashing.rpc).values()))
    crashing.flags = ["--threads", "2"]
    crashing.restart(crash=True)
    stopped = s.pause(crashing.rpc, "run")
    assert stopped.epoch_first_step_number > 0
    resumed = watch_to(crashing.rpc, "run", stopped.steps + 10_000)

    unbroken = start_server("--threads", 1)
    s.create(unbroken.rpc, "run", paused=True, **setting)
    whole = watch_to(unbroken.rpc, "run", stopped.steps + 10_000)

    assert sum(response.transitions.count for response in resumed) == 10_000
    for tail, everything in zip(trajectory(resumed), trajectory(whole), strict=True):
        assert everything.endswith(tail)
    assert s.save(crashing.rpc, "run").digest == s.save(unbroken.rpc, "run").digest


def test_every_watcher_gets_every_transition_once_and_in_order(server):
    s.create(server.rpc, "a", paused=True, copies=3, learner="random")
    request = pb.WatchTransitionsRequest(name="a")
    streams = [server.rpc.WatchTransitions(request) for _ in range(3)]
    seen = [[next(stream)] for stream in streams]
    s.resume(server.rpc, "a", 600_000)
    for responses in zip(*streams, strict=True):
        for so_far, response in zip(seen, responses, strict=True):
            so_far.append(response)
    for responses in seen:
        steps = np.frombuffer(column(responses, lambda batch: batch.step_numbers), "<i8")
        copies = np.frombuffer(column(responses, lambda batch: batch.copies), "<i4")
        assert np.array_equal(steps * 3 + copies, np.arange(600_000))


def test_a_watch_that_is_cut_at_random_goes_on_where_it_stopped(server):
    s.create(server.rpc, "a", paused=True, learner="fuzzy-qmap")
    request = pb.WatchTransitionsRequest(name="a")
    steps = []
    chance = random.Random(0)
    stream = server.rpc.WatchTransitions(request)
    request.epoch, request.from_step_number = next(stream).epoch, 0
    s.resume(server.rpc, "a", 0)
    for _ in range(20):
        for response in itertools.islice(stream, chance.randrange(4)):
            steps += np.frombuffer(response.transitions.step_numbers, "<i8").tolist()
            request.from_step_number = response.next_step_number
        stream.cancel()
        stream = server.rpc.WatchTransitions(request)
    assert steps == list(range(request.from_step_number)) != []
    server.restart()
    assert "ABORTED" in s.refusal(list, server.rpc.WatchTransitions(request))


@pytest.mark.parametrize("crash", [False, True])
def test_sessions_come_back_as_they_were(server, crash):
    s.create(server.rpc, "running")
    s.create(server.rpc, "waiting", learner="remote")
    s.create(server.rpc, "paused")
    s.create(server.rpc, "finished", steps=500)
    s.create(server.rpc, "deleted")
    s.finish(server.rpc, "finished")
    s.download(server.rpc, "sessions/finished/checkpoints/latest")
    s.wait_for_steps(server.rpc, "paused")
    paused = s.pause(server.rpc, "paused")
    s.delete(server.rpc, "deleted")
    running = s.progress(server.rpc, "running")

    after = s.sessions(server.restart(crash).rpc, page_size=3)
    states = {name: State.State.Name(progress.state) for name, progress in after.items()}
    assert states == {n: f"STATE_{n.upper()}" for n in ("running", "waiting", "paused", "finished")}
    assert (after["paused"].steps, after["finished"].steps) == (paused.steps, 500)
    assert after["running"].epoch != running.epoch
    assert crash or after["running"].epoch_first_step_number >= running.step_number


def test_a_large_checkpoint_moves_to_another_server_and_is_branched(start_server):
    here, there = start_server(), start_server()
    s.create(here.rpc, "a", steps=65_536, copies=65_536, learner="random", checks=pb.CHECKS_NONE)
    s.finish(here.rpc, "a")
    saved = s.save(here.rpc, "a", "kept")
    data = s.download(here.rpc, "sessions/a/checkpoints/kept")
    assert len(data) == saved.size_bytes > 4 * s.CHUNK_BYTES
    uploaded = s.upload(there.rpc, data)
    assert s.download(there.restart(crash=True).rpc, uploaded.name) == data
    s.branch(there.rpc, "b", uploaded.name, target=pb.Target(steps=20 * 65_536))
    s.resume(here.rpc, "a", 20 * 65_536)
    assert s.finish(there.rpc, "b").recent == s.finish(here.rpc, "a").recent


def test_the_best_checkpoint_outlives_a_restart(server):
    s.create(server.rpc, "a", steps=2000, learner="fuzzy-qmap")
    s.finish(server.rpc, "a")
    best = s.download(server.rpc, "sessions/a/checkpoints/best")
    assert s.download(server.restart(crash=True).rpc, "sessions/a/checkpoints/best") == best


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"env": "CartPol-v1"}, ["CartPol-v1", "CartPole-v1", "Acrobot-v1"]),
        ({"learner": "cmak"}, ["cmak", "cmac", "fuzzy-qmap"]),
        ({"options": {"gama": "0.9"}}, ["gama", "gamma"]),
        ({"options": {"gamma": "1.5"}}, ["gamma", "1.5", "0 to 1"]),
        ({"options": {"gamma": "nan"}}, ["gamma", "nan"]),
        ({"step_deadline_seconds": math.nan}, ["deadline", "nan"]),
        ({"copies": 65_537}, ["copies", "65537", "65536"]),
        ({"env": "x" * 1_000_000}, ["unknown environment", "CartPole-v1"]),
    ],
)
def test_a_bad_config_gets_its_cause_and_the_choices(shared_server, fields, words):
    message = s.refusal(s.create, shared_server.rpc, "bad", **fields)
    assert message.startswith("INVALID_ARGUMENT")
    assert all(word in message for word in words), message
    assert "bad" not in s.sessions(shared_server.rpc)


def test_a_cut_damaged_or_foreign_checkpoint_is_refused(shared_server):
    rpc = shared_server.rpc
    s.create(rpc, "source", paused=True)
    data = s.download(rpc, "sessions/source")
    for bad, expected in [
        (data[:-1], "DATA_LOSS: the file is cut short"),
        (data[:-1] + bytes([data[-1] ^ 1]), "DATA_LOSS: the file is damaged"),
        (b"", "DATA_LOSS: the file is empty"),
        (b"\x89PNG\r\n" + data, "INVALID_ARGUMENT: the file is not a Quarry checkpoint"),
    ]:
        assert s.refusal(s.upload, rpc, bad, "mine").startswith(expected)
    assert s.upload(rpc, data, "mine").name == "uploads/mine"


def test_unknown_sessions_and_checkpoints_list_those_there_are(shared_server):
    rpc = shared_server.rpc
    s.create(rpc, "known", paused=True)
    s.save(rpc, "known", "kept")
    assert 'did you mean "known"' in s.refusal(s.progress, rpc, "knwon")
    assert "auto-1, kept" in s.refusal(s.download, rpc, "sessions/known/checkpoints/x")
    assert "ALREADY_EXISTS" in s.refusal(s.save, rpc, "known", "kept")
    assert "server's to give" in s.refusal(s.save, rpc, "known", "best")
    autosave = pb.DeleteCheckpointRequest(name="sessions/known/checkpoints/auto-1")
    assert "needs its autosaves" in s.refusal(rpc.DeleteCheckpoint, autosave)
    assert "page_size" in s.refusal(s.sessions, rpc, page_size=-1)


def test_names_cannot_leave_the_data_folder(server, tmp_path):
    s.create(server.rpc, "a", paused=True)
    data = s.download(server.rpc, "sessions/a")
    for name in ["..", "../x", str(tmp_path / "x"), "a/b", "a.b", "A", "a\0", "x" * 64]:
        assert "not allowed" in s.refusal(s.create, server.rpc, name)
        assert "not allowed" in s.refusal(s.save, server.rpc, "a", name)
        assert "not allowed" in s.refusal(s.upload, server.rpc, data, name)
        s.refusal(s.download, server.rpc, f"sessions/a/checkpoints/{name}")
    (server.data_dir / "sessions/link").symlink_to(tmp_path)
    s.refusal(s.create, server.rpc, "link")
    assert list(s.sessions(server.restart().rpc)) == ["a"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["PlaySeat", "PlayEnvironment", "WatchTransitions"])
def test_a_request_that_is_no_message_is_refused(server, method):
    responses = server.channel.stream_stream(method_path(method))(iter([b"\xff\xff\xff"]))
    assert "INVALID_ARGUMENT: the request is not a well-formed" in s.refusal(next, responses)
