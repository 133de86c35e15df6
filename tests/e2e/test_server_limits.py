"""Each limit refuses clearly, under a memory cap, and the server carries on."""

import resource
import socket
import time

import grpc
import pytest
import serving as s
from processes import wait_until
from quarry_rl import messages as pb
from quarry_rl._stubs import Stubs

LIMITS = (
    "--threads=2 --max-sessions=3 --max-streams=2 --max-disk=1MiB --max-message=2MiB"
    " --max-memory=400MiB"
)


def start_study(rpc, **fields):
    """A study that would go on for days."""
    arms = [pb.Arm(config=s.config(**fields))]
    study = pb.Study(arms=arms, seeds=4, stages=[pb.Target(steps=10**12)])
    return rpc.RunStudy(pb.RunStudyRequest(study=study))


def run_study(rpc, **fields):
    return next(start_study(rpc, **fields))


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
    expect("MiB is allowed", run_study, rpc, **huge)
    expect("--max-disk", s.upload, rpc, bytes(2 << 20))
    for name in "abc":
        s.create(rpc, name, paused=True, learner="random")
    expect("--max-sessions", s.create, rpc, "d")
    expect("--max-sessions", run_study, rpc)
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


def test_a_study_counts_towards_the_budget_for_as_long_as_it_runs(start_server):
    server = start_server("--threads=2", "--max-memory=32MiB", metrics=True)
    large = {"learner": "random", "copies": 25_000, "checks": pb.CHECKS_NONE}
    study = start_study(server.rpc, **large)
    next(study)
    assert 16 << 20 < s.metrics(server)["quarry_memory_reserved_bytes"] <= 32 << 20
    assert "--max-memory" in s.refusal(run_study, server.rpc, **large)
    study.cancel()
    wait_until(lambda: s.metrics(server)["quarry_memory_reserved_bytes"] == 0)


@pytest.mark.parametrize("ending", ["cancel", "stop"])
@pytest.mark.parametrize("call", ["DistilRules", "EvaluateRules"])
def test_work_on_rules_ends_with_its_call_or_the_server(start_server, call, ending):
    server = start_server("--stop-timeout=10s", metrics=True)
    endless = {"max_episode_steps": "1000000"}
    s.create(server.rpc, "a", paused=True, env="MountainCar-v0", env_options=endless)
    fields = {"policy": pb.PolicySource(name="sessions/a")}
    if call == "EvaluateRules":
        fields["rules"] = "if position is high then left;"
        fields["evaluation"] = pb.EvaluationConfig(episodes=10_000)
    answer = getattr(server.rpc, call).future(getattr(pb, call + "Request")(**fields))
    wait_until(lambda: s.metrics(server)["quarry_streams"] == 1)
    if ending == "cancel":
        assert answer.cancel()
        wait_until(lambda: s.metrics(server)["quarry_streams"] == 0, seconds=10)
    else:
        server.process.terminate()
        assert answer.code() == grpc.StatusCode.UNAVAILABLE
        assert server.stop() == 0


def test_a_compressed_request_is_refused_and_never_inflated(start_server):
    server = start_server("--max-message=1MiB")
    check = server.channel.unary_unary("/grpc.health.v1.Health/Check")
    refusal = s.refusal(check, bytes(100 << 20), compression=grpc.Compression.Gzip)
    assert "gzip" in refusal
    assert s.peak_bytes(server) < 100e6


@pytest.mark.parametrize("flags", [[], ["--max-connections=100"]])
def test_a_flood_of_connections_stops_neither_saving_nor_listening(start_server, flags):
    server = start_server(*flags, tcp=True)
    s.create(server.rpc, "a", paused=True)
    if not flags:
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (120, 120))
    host, port = server.address.split(":")
    strangers = [socket.create_connection((host, port), timeout=30) for _ in range(200)]
    assert strangers[-1].recv(1) == b""
    s.save(server.rpc, "a")
    for stranger in strangers:
        stranger.close()
    with grpc.insecure_channel(server.address) as channel:
        grpc.channel_ready_future(channel).result(30)
        assert s.health(channel) == s.SERVING
    assert server.log().count("--max-connections") == 1


@pytest.mark.soak
@pytest.mark.parametrize("sender", ["stranger", "stranger's health check", "administrator"])
def test_a_flood_of_oversized_requests_cannot_exhaust_memory(start_server, sender):
    server = start_server("--secure", "--threads=2", "--max-memory=512MiB", tcp=True)
    resource.prlimit(server.process.pid, resource.RLIMIT_AS, (1 << 30, 1 << 30))
    admin = s.administrator(server)
    rpc = Stubs(s.connect(admin))
    s.create(rpc, "a", paused=True)
    bystander = rpc.WatchMetrics(pb.WatchMetricsRequest(name="a"))
    next(bystander)
    trusted = sender == "administrator"
    path = "/quarry.v1.SessionService/CreateSession"
    path = "/grpc.health.v1.Health/Check" if "health" in sender else path
    channels = [s.connect(admin if trusted else admin | {"token": ""}) for _ in range(4)]
    for count, megabytes in [(1, 65), (1, 600), (16, 100), (16, 60)]:
        request = bytes(megabytes << 20)
        start = time.perf_counter()
        calls = [channels[index % 4].unary_unary(path).future(request) for index in range(count)]
        codes = {call.code().name for call in calls}
        print(f"\n{count} x {megabytes} MiB: {time.perf_counter() - start:.2f} s,", *codes, end="")
        assert "OK" not in codes
    print(f"\n{sender}: at most {s.peak_bytes(server) / 1e6:.0f} MB")
    s.resume(Stubs(s.connect(admin)), "a", 100)
    assert trusted or list(bystander)[-1].progress.steps == 100
