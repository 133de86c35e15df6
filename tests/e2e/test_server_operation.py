"""Starting, stopping, watching and backing up a real server."""

import ctypes
import json
import os
import resource
import signal
import socket
import subprocess
from pathlib import Path

import grpc
import pytest
import serving as s
from processes import wait_until
from quarry_rl import messages as pb
from serving import quarryd


def refused_start(folder, **changes):
    flags = {"listen": "127.0.0.1:0", "metrics_listen": "off", "web_listen": "off"}
    flags |= {"data_dir": folder} | changes
    words = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
    return quarryd("--exit-with-stdin", *words, succeeds=False)


def test_a_second_server_takes_no_port_socket_or_folder_from_the_first(start_server, tmp_path):
    on_port, on_socket = start_server(tcp=True, metrics=True), start_server()
    assert "in use" in refused_start(tmp_path, listen=on_port.address)
    assert "in use" in refused_start(tmp_path, listen=on_socket.address)
    assert "--metrics-listen" in refused_start(tmp_path, metrics_listen=on_port.metrics_address)
    assert "another quarryd" in refused_start(on_port.data_dir)
    assert s.health(on_port.channel) == s.health(on_socket.channel) == s.SERVING


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("web_listen", "unix:page"),
        ("listen", "nowhere"),
        ("listen", "127.0.0.1:70000"),
        ("threads", "0"),
        ("autosave", "soon"),
        ("autosave", "nan"),
        ("max_memory", "-1"),
    ],
)
def test_a_bad_flag_is_named(tmp_path, flag, value):
    assert flag.replace("_", "-") in refused_start(tmp_path, **{flag: value})


def test_variables_stand_for_flags_and_closing_stdin_stops_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setenv("QUARRY_LISTEN", "127.0.0.1:0")
    monkeypatch.setenv("QUARRY_METRICS_LISTEN", "off")
    monkeypatch.setenv("QUARRY_WEB_LISTEN", "off")
    monkeypatch.setenv("QUARRY_EXIT_WITH_STDIN", "1")
    ready = json.loads(quarryd("--listen", "127.0.0.1:0"))
    assert ready["metrics_listen"] == ready["web_listen"] == "off"
    assert not ready["listen"].endswith(":0")
    assert (tmp_path / "quarry/sessions").is_dir()


def test_a_stop_reports_not_serving_ends_streams_and_saves(server):
    s.create(server.rpc, "a")
    health = server.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
    assert next(health) == s.SERVING
    stalled = server.rpc.WatchTransitions(pb.WatchTransitionsRequest(name="a"))
    next(stalled)
    reports = server.rpc.WatchMetrics(pb.WatchMetricsRequest(name="a"))
    steps = next(reports).progress.steps
    server.process.terminate()
    assert next(health) == s.NOT_SERVING
    assert s.refusal(next, health).startswith("UNAVAILABLE")
    assert s.refusal(list, reports).startswith("UNAVAILABLE")
    assert server.stop() == 0
    assert s.progress(server.start().rpc, "a").epoch_first_step_number >= steps > 0
    events = [json.loads(line)["event"] for line in server.log().splitlines()]
    assert events == ["serving", "session created", "stopping", "stopped", "serving"]


def test_reflection_knows_every_service(server):
    ask = server.channel.stream_stream(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    )
    for method in pb.METHODS.values():
        symbol = method.containing_service.full_name.encode()
        file_containing_symbol = b"\x22" + bytes([len(symbol)]) + symbol
        assert method.name.encode() in next(ask(iter([file_containing_symbol])))


def test_metrics_count_steps_and_their_series_stay_the_same(start_server):
    server = start_server("--metrics-sessions", 0, metrics=True)
    before = s.metrics(server)
    for index in range(30):
        s.create(server.rpc, f"run-{index}", steps=100, copies=2, checks=pb.CHECKS_NONE)
        s.finish(server.rpc, f"run-{index}")
        if index >= 10:
            s.delete(server.rpc, f"run-{index}")
    s.refusal(s.progress, server.rpc, "absent")
    after = s.metrics(server)
    assert after.keys() == before.keys()
    assert after["quarry_env_steps_total"] == 3000
    assert after['quarry_sessions{state="finished"}'] == 10
    assert after['quarry_calls_total{code="NOT_FOUND"}'] == 1


def test_a_full_disk_is_an_error_and_a_metric_and_training_goes_on(start_server):
    server = start_server("--autosave", "20ms", "--log-level", "error", metrics=True)
    s.create(server.rpc, "a", copies=64)
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (2000, limits[1]))
    assert "cannot write" in s.refusal(s.save, server.rpc, "a")
    wait_until(lambda: s.metrics(server)["quarry_save_failures_total"] > 2)
    wait_until(lambda: s.health(server.channel, "storage") == s.NOT_SERVING)
    s.wait_for_steps(server.rpc, "a", s.progress(server.rpc, "a").steps + 1)
    assert s.health(server.channel) == s.SERVING
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    wait_until(lambda: s.health(server.channel, "storage") == s.SERVING)


def crash_the_busiest_thread(server):
    pid = server.process.pid
    resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))
    s.wait_for_steps(server.rpc, "crasher", s.progress(server.rpc, "crasher").steps + 200_000)
    threads = Path(f"/proc/{pid}/task").iterdir()
    busiest = max(threads, key=lambda task: int((task / "stat").read_text().split()[13]))
    assert ctypes.CDLL(None).tgkill(pid, int(busiest.name), signal.SIGSEGV) == 0
    assert server.process.wait() == -signal.SIGSEGV


def test_a_session_that_keeps_crashing_the_server_comes_back_failed(start_server):
    server = start_server("--threads", 1)
    s.create(server.rpc, "bystander", paused=True)
    s.create(server.rpc, "crasher", learner="cmac", checks=pb.CHECKS_NONE)
    # A signal that lands between two slices blames nobody, so allow for a few more than three.
    for _ in range(8):
        crash_the_busiest_thread(server)
        if s.progress(server.restart().rpc, "crasher").state == pb.Progress.STATE_FAILED:
            break
    assert "crashed the server 3 times" in s.progress(server.rpc, "crasher").error
    assert s.progress(server.rpc, "bystander").state == pb.Progress.STATE_PAUSED
    assert s.download(server.rpc, "sessions/crasher/checkpoints/latest")


def test_a_quiet_stream_lives_and_a_silent_peer_is_dropped(start_server):
    server = start_server("--keepalive", "500ms", tcp=True, metrics=True)
    s.create(server.rpc, "a", paused=True)
    quiet = server.rpc.WatchMetrics(pb.WatchMetricsRequest(name="a"))
    next(quiet)
    frozen = server.quarry.spawn(
        "train", "--env", "Taxi-v3", "--learner", "sarsa", "--steps", 10**12
    )
    wait_until(lambda: s.metrics(server)["quarry_streams"] == 2)
    frozen.send_signal(signal.SIGSTOP)
    wait_until(lambda: s.metrics(server)["quarry_streams"] == 1)
    s.resume(server.rpc, "a", 100)
    assert list(quiet)[-1].progress.steps == 100


def test_a_thousand_connections_take_few_threads_and_little_memory(start_server):
    server = start_server("--threads", 2, "--web-listen", "127.0.0.1:0", tcp=True, metrics=True)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    own_connection = [("grpc.use_local_subchannel_pool", 1)]
    channels = [grpc.insecure_channel(server.address, own_connection) for _ in range(1000)]
    assert all(s.health(channel) == s.SERVING for channel in channels)
    threads = len(os.listdir(f"/proc/{server.process.pid}/task"))
    readings = s.metrics(server)
    for channel in channels:
        channel.close()
    assert readings["quarry_process_descriptors"] > 1000
    # gRPC sizes its own pools by the number of processors.
    assert threads <= 16 + 2 * max(os.cpu_count(), 2)
    assert readings["quarry_process_resident_bytes"] < 100e6


def test_bytes_that_are_not_grpc_leave_the_server_serving(start_server):
    server = start_server(tcp=True)
    host, port = server.address.split(":")
    with socket.create_connection((host, port)) as stranger:
        stranger.sendall(b"GET / HTTP/1.1\r\nHost: example.org\r\n\r\n")
    create = server.channel.unary_unary("/quarry.v1.SessionService/CreateSession")
    deeply_nested_groups = b"\x7b" * 10_000
    s.refusal(create, deeply_nested_groups)
    assert s.create(server.rpc, "a", paused=True).name == "a"


def test_a_running_server_is_backed_up_and_restored(start_server, tmp_path):
    server = start_server("--autosave", "5ms")
    s.create(server.rpc, "busy")
    s.create(server.rpc, "done", steps=300)
    s.finish(server.rpc, "done")
    kept = s.save(server.rpc, "done", "kept")
    uploaded = s.upload(server.rpc, s.download(server.rpc, kept.name))
    backup, restored = tmp_path / "backup", tmp_path / "restored"

    assert json.loads(quarryd("backup", backup, "--data-dir", server.data_dir))["sessions"] == 2
    assert "not empty" in quarryd("restore", backup, "--data-dir", server.data_dir, succeeds=False)
    assert "neither" in quarryd("restore", tmp_path, "--data-dir", restored, succeeds=False)
    quarryd("restore", backup, "--data-dir", restored)

    second = start_server(data_dir=restored)
    assert s.progress(second.rpc, "busy").state == pb.Progress.STATE_RUNNING
    assert s.progress(second.rpc, "done").steps == 300
    assert [s.checkpoints(second.rpc)[each.name] for each in (kept, uploaded)] == [kept, uploaded]
    damaged = next(backup.glob("sessions/done/*.kept.quarry"))
    damaged.write_bytes(damaged.read_bytes()[:-1])
    again = quarryd("restore", backup, "--data-dir", tmp_path / "again", succeeds=False)
    assert str(damaged) in again


def test_a_backup_has_running_sessions_as_they_stand_or_says_why_not(start_server, tmp_path):
    server = start_server("--autosave", "1h")
    s.create(server.rpc, "a")
    s.wait_for_steps(server.rpc, "a", 1000)
    quarryd("backup", tmp_path / "live", "--data-dir", server.data_dir)
    copy = start_server(data_dir=tmp_path / "live")
    assert s.progress(copy.rpc, "a").epoch_first_step_number >= 1000

    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (2000, limits[1]))
    command = ["quarryd", "backup", tmp_path / "older", "--data-dir", server.data_dir]
    warning = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert "could not save every session" in warning
    server.kill()
    assert json.loads(quarryd("backup", tmp_path / "cold", "--data-dir", server.data_dir))["files"]
