"""The C++ examples, and through them the client library's two play streams."""

import subprocess

from cutting_proxy import CuttingProxy
from processes import wait_until
from quarry_rl import messages as pb


def run(example, address, steps):
    return subprocess.check_output([f"example_{example}", address, str(steps)], text=True)


def test_a_remote_seat_loses_no_step_to_a_cut_link(start_server):
    server = start_server(tcp=True)
    clean = run("remote_seat", server.address, 2000)
    assert clean.count("arrived") > 10 and "truncated" not in clean
    with CuttingProxy(server.address, mean_bytes=3000) as proxy:
        assert run("remote_seat", proxy.address, 2000) == clean
    assert proxy.cuts > 20
    wait_until(lambda: not server.quarry.json("session", "list")["sessions"])


def test_a_crash_truncates_the_remote_seats_episode_and_replays_none(server):
    command = ["example_remote_seat", server.address, str(10**9)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as player:
        try:
            first = [player.stdout.readline() for _ in range(20)]
            server.restart(crash=True)
            assert any(line.startswith("truncated") for line in player.stdout)
            later = [player.stdout.readline() for _ in range(20)]
            assert all(line.startswith("arrived") for line in first + later)
            assert later != first
        finally:
            player.kill()


def test_a_learner_learns_the_same_from_the_clients_environment_over_a_cut_link(start_server):
    server = start_server(tcp=True)
    clean = run("own_environment", server.address, 1500)
    assert clean.splitlines() == [
        "learned from 1500 steps, through 0 restarts",
        "at 17 the heater is on",
        "at 25 the heater is off",
    ]
    digest = server.quarry.json("inspect", "thermostat")["digest"]
    server.quarry("session", "delete", "thermostat")
    with CuttingProxy(server.address, mean_bytes=3000) as proxy:
        assert run("own_environment", proxy.address, 1500) == clean
    assert proxy.cuts > 20
    assert server.quarry.json("inspect", "thermostat")["digest"] == digest


def test_the_clients_environment_goes_on_after_a_crash(server):
    def steps():
        sessions = server.rpc.ListSessions(pb.ListSessionsRequest()).sessions
        return sum(session.progress.steps for session in sessions)

    with subprocess.Popen(["example_own_environment", server.address, str(10**9)]) as room:
        try:
            wait_until(steps)
            server.restart(crash=True)
            restored = steps()
            wait_until(lambda: steps() > restored + 100)
            assert room.poll() is None
        finally:
            room.kill()
