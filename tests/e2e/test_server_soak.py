"""Crashes and long service under load. Each has a short version, and a long one for ./dev soak."""

import collections
import contextlib
import itertools
import os
import random
import re
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import serving as s
from processes import wait_until
from quarry_rl import messages as pb
from quarry_rl._stubs import Stubs

LONG = [pytest.mark.soak, pytest.mark.timeout(7200)]
# SOAK_SCALE=0.1 runs a tenth of each long version: a tenth of the sessions for a tenth of the time.
SCALE = float(os.environ.get("SOAK_SCALE", 1))


class Ledger:
    """Makes changes until the server dies, and remembers which of them it acknowledged."""

    def __init__(self):
        self.numbers = itertools.count()
        self.paused = {}
        self.deleted = set()
        self.digests = {}

    def work(self, rpc):
        with contextlib.suppress(grpc.RpcError):
            while True:
                name = f"load-{next(self.numbers)}"
                s.create(rpc, name, steps=2000, env="FrozenLake-v1", checks=pb.CHECKS_NONE)
                self.paused[name] = None
                saved = s.save(rpc, name, "kept")
                self.digests[saved.name] = saved.digest
                self.paused[name] = s.pause(rpc, name).steps
                if len(self.paused) > 10:
                    self.forget(rpc, next(iter(self.paused)))

    def forget(self, rpc, name):
        del self.paused[name]
        self.digests.pop(f"sessions/{name}/checkpoints/kept", None)
        s.delete(rpc, name)
        self.deleted.add(name)

    def check(self, rpc):
        sessions, checkpoints = s.sessions(rpc), s.checkpoints(rpc)
        assert not self.deleted & sessions.keys()
        assert all(each.state != pb.Progress.STATE_FAILED for each in sessions.values())
        for name, steps in self.paused.items():
            assert name in sessions
            assert steps is None or sessions[name].steps == steps
            assert steps is None or sessions[name].state != pb.Progress.STATE_RUNNING
        for name, digest in self.digests.items():
            assert checkpoints[name].digest == digest
            assert s.download(rpc, name)


@pytest.mark.parametrize(
    ("kills", "timed"), [(4, False), pytest.param(round(200 * SCALE), True, marks=LONG)]
)
def test_crashes_lose_nothing_acknowledged(start_server, kills, timed):
    autosave = 0.2 if timed else 0.03
    setting = {"env": "MountainCar-v0", "learner": "fuzzy-qmap", "checks": pb.CHECKS_NONE}
    server = start_server("--autosave", autosave, "--log-level=warning")
    s.create(server.rpc, "long", **setting)
    ledger, chance, lost_seconds = Ledger(), random.Random(0), []
    for _ in range(kills):
        history = []
        with ThreadPoolExecutor(1) as pool:
            load = pool.submit(ledger.work, server.rpc)
            end = time.monotonic() + chance.uniform(0, 4 * autosave)
            while not history or time.monotonic() < end:
                history.append((time.monotonic(), s.progress(server.rpc, "long").step_number))
                time.sleep(0.005)
            assert not load.done()
            server.process.kill()
            killed = time.monotonic()
        load.result()
        ledger.check(server.restart(crash=True).rpc)
        came_back_at = s.progress(server.rpc, "long").epoch_first_step_number
        lost_since = next((when for when, step in history if step > came_back_at), killed)
        lost_seconds.append(killed - lost_since)
    print(f"{kills} kills, {len(ledger.deleted)} sessions made and deleted")
    worst = ", ".join(f"{lost:.3f}" for lost in sorted(lost_seconds)[-4:])
    print(f"most training lost: {worst} s, with autosaves every {autosave} s")
    assert "damaged" not in server.log()

    s.create(server.rpc, "unbroken", steps=s.pause(server.rpc, "long").steps, **setting)
    s.finish(server.rpc, "unbroken")
    assert s.save(server.rpc, "long").digest == s.save(server.rpc, "unbroken").digest
    print("the digest is that of an unbroken run")
    # An interval, and the time that the save itself takes.
    assert not timed or max(lost_seconds) < autosave + 0.1


def come_and_go(address, names, stop):
    """Clients that play a few steps and leave or vanish, and watchers that stop reading."""
    chance, stalled = random.Random(1), []
    for visit in itertools.takewhile(lambda _: not stop.wait(0.1), itertools.count()):
        channel = grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])
        rpc = Stubs(channel)
        join = pb.Join(
            session=f"guest-{visit}", player_id="x" * 16, create=s.config(learner="remote")
        )
        requests = [pb.PlaySeatRequest(join=join), pb.PlaySeatRequest(sequence=1, look=pb.Look())]
        requests += [pb.PlaySeatRequest(sequence=2, leave=pb.Leave())] * (visit % 2)
        assert len(list(rpc.PlaySeat(iter(requests)))) == len(requests)
        watch = pb.WatchTransitionsRequest(name=chance.choice(names), sampled=visit % 3 == 0)
        stalled.append((channel, rpc.WatchTransitions(watch)))
        if len(stalled) > 20:
            stalled.pop(0)[0].close()
    for channel, _ in stalled:
        channel.close()


def time_control_calls(rpc, names, seconds, taken):
    chance = random.Random(len(taken["pause"]))
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        name = chance.choice(names)
        for call, *arguments in [
            (s.progress, name),
            (s.pause, name),
            (s.resume, name, 0),
            (s.create, "passing", 100),
            (s.save, "passing"),
            (s.delete, "passing"),
        ]:
            start = time.perf_counter()
            call(rpc, *arguments)
            taken[call.__name__].append(time.perf_counter() - start)
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("count", "seconds", "timed"),
    [(20, 1.5, False), pytest.param(round(1000 * SCALE), 1200 * SCALE, True, marks=LONG)],
)
def test_many_sessions_run_on_while_clients_come_and_go(start_server, count, seconds, timed):
    autosave = min(seconds / 6, 30)
    flags = ["--autosave", autosave, "--lease=1s", "--stall-limit=1s", "--max-memory=64GiB"]
    server = start_server(*flags, "--log-level=warning", tcp=True, metrics=True)
    series = s.metrics(server).keys()
    names = [f"run-{index}" for index in range(count)]
    kinds = [
        {"env": "MountainCar-v0", "learner": "fuzzy-qmap", "options": {"store": "4096"}},
        {"env": "MountainCarPaper-v0", "learner": "fuzzy-qmap-paper"},
        {"env": "PuddleWorld-v0", "learner": "cmac"},
        {"env": "Taxi-v3", "learner": "q-learning"},
    ]
    for index, name in enumerate(names):
        s.create(server.rpc, name, seed=index, **kinds[index % len(kinds)])

    stop, readings, by_call = threading.Event(), [], collections.defaultdict(list)
    with ThreadPoolExecutor(1) as pool, contextlib.ExitStack() as ending:
        ending.callback(stop.set)
        visitors = pool.submit(come_and_go, server.address, names, stop)
        for part in range(10):
            if part == 5:
                halfway = s.sessions(server.rpc)
            time_control_calls(server.rpc, names, seconds / 10, by_call)
            readings.append(s.metrics(server))
    visitors.result()

    def all_saved_since_halfway():
        saved = s.checkpoints(server.rpc).values()
        newest = {each.name.split("/")[1]: each.steps for each in saved if each.autosave}
        return all(newest[name] > halfway[name].steps for name in names)

    wait_until(all_saved_since_halfway, seconds=2 * autosave + 30)
    wait_until(lambda: s.sessions(server.rpc).keys() == set(names))
    for reading in readings:
        assert reading.keys() >= series
        owners = {re.search(r'session="(.*?)"', extra)[1] for extra in reading.keys() - series}
        assert len(owners) <= 32  # The default of --metrics-sessions.
    assert readings[-1]["quarry_save_failures_total"] == 0
    before = s.sessions(server.rpc)
    start = time.monotonic()
    assert server.stop() == 0
    stop_seconds = time.monotonic() - start
    after = s.sessions(server.start().rpc)
    assert all(after[name].epoch_first_step_number >= before[name].step_number for name in names)

    for call, times in by_call.items():
        median, *_, slow = statistics.quantiles(times, n=100)[49:]
        print(f"{call:>10}: median {median * 1e3:.1f} ms, 99% within {slow * 1e3:.1f} ms")
    taken = [each for times in by_call.values() for each in times]
    slowest = statistics.quantiles(taken, n=100)[-1]
    memory, threads, descriptors = (
        [int(reading[f"quarry_process_{name}"]) for reading in readings]
        for name in ("resident_bytes", "threads", "descriptors")
    )
    print(f"{len(taken)} control calls: median {statistics.median(taken) * 1e3:.1f} ms,", end=" ")
    print(f"99% within {slowest * 1e3:.1f} ms; the stop took {stop_seconds:.2f} s")
    print(f"MB {[used // 10**6 for used in memory]}\nthreads {threads}\ndescriptors {descriptors}")
    if timed:
        assert memory[-1] < 1.05 * memory[4]
        assert threads[-1] <= threads[4] + 2
        assert descriptors[-1] <= descriptors[4] + 10
        assert slowest < 0.05
        assert stop_seconds < 10
