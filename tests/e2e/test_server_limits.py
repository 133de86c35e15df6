"""Each limit refuses clearly, under a memory cap, and the server carries on."""

import resource
import time

import pytest
import serving as s
from processes import wait_until
from quarry_rl import messages as pb

LIMITS = (
    "--threads=2 --max-sessions=3 --max-streams=2 --max-disk=1MiB --max-message=2MiB"
    " --max-memory=400MiB"
)


@pytest.mark.parametrize("seconds", [None, pytest.param(0.1, marks=pytest.mark.soak)])
def test_requests_past_a_limit_are_refused(start_server, seconds):
    server = start_server(*LIMITS.split())
    resource.prlimit(server.process.pid, resource.RLIMIT_AS, (1 << 30, 1 << 30))
    rpc = server.rpc

    def expect(word, call, *arguments, **keywords):
        start = time.perf_counter()
        message = s.refusal(call, *arguments, **keywords)
        taken = time.perf_counter() - start
        print(f"{taken * 1e3:6.1f} ms  {message[:150]}")
        assert word in message
        assert seconds is None or taken < seconds

    def watch():
        stream = rpc.WatchMetrics(pb.WatchMetricsRequest(name="a"))
        next(stream)
        return stream

    expect("65536", s.create, rpc, "a", copies=2**31 - 1)
    expect("clusters", s.create, rpc, "a", learner="fuzzy-qmap", options={"clusters": "1000000000"})
    huge = {"learner": "cmac", "options": {"tiles": "100"}, "copies": 65_536}
    expect("--max-memory", s.create, rpc, "a", **huge)
    expect("larger than max", s.create, rpc, "a", env_files={"x": bytes(3 << 20)})
    wide = pb.SeatSpec(observation=[pb.Dimension(high=1)] * 100_000, action=[pb.Dimension(high=1)])
    expect("1024", s.create, rpc, "a", env="", client_env=pb.EnvironmentSpec(seats=[wide]))
    expect("--max-disk", s.upload, rpc, bytes(2 << 20))
    for name in "abc":
        s.create(rpc, name, paused=True, learner="random")
    expect("--max-sessions", s.create, rpc, "d")
    evaluation = pb.EvaluateSessionRequest(name="a", config=pb.EvaluationConfig(episodes=2**31 - 1))
    expect("episodes", rpc.EvaluateSession, evaluation)
    streams = [watch(), watch()]
    expect("--max-streams", watch)
    assert s.health(server.channel) == s.SERVING
    assert all(stream.cancel() for stream in streams)


def test_sessions_cannot_grow_past_the_budget_by_beginning_with_more_copies(start_server):
    server = start_server("--max-memory=64MiB", metrics=True)
    bit = [pb.Dimension(high=1, whole=True)]
    spec = pb.EnvironmentSpec(seats=[pb.SeatSpec(observation=bit, action=bit)])
    names = [f"run-{index}" for index in range(16)]
    for name in names:
        s.create(server.rpc, name, env="", learner="random", client_env=spec)
    begin = pb.Begin(copies=65_536, view=pb.View(observations=bytes(4 * 65_536)))
    refusals = []
    for name in names:
        requests = [
            pb.PlayEnvironmentRequest(join=pb.Join(session=name, player_id="x" * 16)),
            pb.PlayEnvironmentRequest(sequence=1, begin=begin),
        ]
        refusals.append(list(server.rpc.PlayEnvironment(iter(requests)))[-1].refusal.message)
    assert refusals[0] == ""
    assert "--max-memory" in refusals[-1]
    assert s.metrics(server)["quarry_memory_reserved_bytes"] <= 64 << 20


def test_a_stalled_watcher_is_cut_off_and_holds_up_nobody_else(start_server):
    server = start_server("--stall-limit", "300ms", "--threads", 1, metrics=True)
    s.create(server.rpc, "watched", learner="random", copies=64)
    stalled = server.rpc.WatchTransitions(pb.WatchTransitionsRequest(name="watched"))
    next(stalled)
    s.create(server.rpc, "other", steps=1000)
    s.finish(server.rpc, "other")
    wait_until(lambda: s.metrics(server)["quarry_watchers_cut_off_total"] == 1)
    assert s.metrics(server)["quarry_process_resident_bytes"] < 100e6
    s.pause(server.rpc, "watched")
    assert "step" in s.refusal(list, stalled)


def test_an_abandoned_evaluation_stops(start_server):
    server = start_server(metrics=True)
    s.create(server.rpc, "a", paused=True, env="Acrobot-v1", learner="random")
    request = pb.EvaluateSessionRequest(name="a", config=pb.EvaluationConfig(episodes=1_000_000))
    assert "DEADLINE_EXCEEDED" in s.refusal(server.rpc.EvaluateSession, request, timeout=0.2)
    wait_until(lambda: s.metrics(server)["quarry_streams"] == 0, seconds=5)
