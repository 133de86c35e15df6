"""At ten times the usual size, the server's time and memory grow no faster than the job."""

import time
from pathlib import Path

import pytest
import serving as s
from quarry_rl import messages as pb

# Above ten, for noise and for caches that the larger job no longer fits.
MOST_TIME_RATIO = 15
MOST_MEMORY_RATIO = 11
# What the allocator may add to a job that needs almost nothing.
MEMORY_SLACK = 16e6
NO_CHECKS = {"checks": pb.CHECKS_NONE}


def sessions(server, count):
    """Made, listed, saved and deleted."""
    names = [f"run-{index}" for index in range(count)]
    for name in names:
        s.create(server.rpc, name, paused=True, env="FrozenLake-v1")
    assert len(s.sessions(server.rpc)) == len(s.checkpoints(server.rpc)) == count
    for name in names:
        s.delete(server.rpc, name)


def copies(server, count):
    """Stepped 2,000 times, and saved."""
    s.create(server.rpc, "a", 2000 * count, learner="random", copies=count, **NO_CHECKS)
    s.finish(server.rpc, "a")
    s.save(server.rpc, "a")


def checkpoint_megabytes(server, count):
    """Saved, downloaded, uploaded and branched from."""
    wide = [pb.Dimension(high=1)] * (4 * count)
    seat = pb.SeatSpec(observation=wide, action=[pb.Dimension(high=1)])
    spec = pb.EnvironmentSpec(seats=[seat])
    s.create(server.rpc, "a", env="", learner="random", client_env=spec, copies=62_500)
    file = s.download(server.rpc, s.save(server.rpc, "a").name)
    assert len(file) > 0.9e6 * count
    s.branch(server.rpc, "b", s.upload(server.rpc, file).name)


def taught_transitions(server, count):
    s.create(server.rpc, "a", paused=True)
    rows = pb.SeatTransitions(
        observations=bytes(16 * count),
        next_observations=bytes(16 * count),
        actions=bytes(4 * count),
        rewards=bytes(4 * count),
    )
    lesson = pb.TeachRequest(session="a", transitions=pb.Transitions(count=count, seats=[rows]))
    for _ in range(5):
        server.rpc.Teach(lesson)


def watchers(server, count):
    """Of one session, each until it ends."""
    s.create(server.rpc, "a", 100, paused=True, **NO_CHECKS)
    streams = [server.rpc.WatchMetrics(pb.WatchMetricsRequest(name="a")) for _ in range(count)]
    for stream in streams:
        next(stream)
    s.resume(server.rpc, "a", 100)
    assert all(list(stream)[-1].progress.steps == 100 for stream in streams)


def processor_seconds(server):
    threads = Path(f"/proc/{server.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


@pytest.mark.soak
@pytest.mark.timeout(1200)
@pytest.mark.parametrize(
    ("job", "usual"),
    [
        (sessions, 1000),
        (copies, 4096),
        (checkpoint_megabytes, 20),
        (taught_transitions, 100_000),
        (watchers, 300),
    ],
)
def test_ten_times_the_size_costs_ten_times_as_much(start_server, job, usual):
    def cost(size):
        server = start_server("--log-level=warning", "--max-memory=8GiB")
        idle = processor_seconds(server), s.peak_bytes(server)
        start = time.perf_counter()
        job(server, size)
        wall = time.perf_counter() - start
        used = processor_seconds(server) - idle[0], s.peak_bytes(server) - idle[1]
        server.stop()
        print(f"\n{size:>9} {job.__name__}: {wall:.2f} s, of the server {used[0]:.3f} s", end="")
        print(f" and {used[1] / 1e6:.0f} MB", end="")
        return used

    small, large = cost(usual), cost(10 * usual)
    assert large[0] < MOST_TIME_RATIO * small[0]
    assert large[1] < MOST_MEMORY_RATIO * small[1] + MEMORY_SLACK
