"""What a Python client sees when its link is cut, or its server crashes."""

import hashlib
import os
import signal
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import quarry_rl
from cutting_proxy import CuttingProxy
from gymnasium.vector import AutoresetMode
from processes import wait_until

LONG = pytest.mark.soak, pytest.mark.timeout(1200)


def trajectory(q, copies, steps):
    envs = q.make_vec("CartPole-v1", copies, autoreset_mode=AutoresetMode.SAME_STEP)
    digest = hashlib.sha256(envs.reset(seed=1)[0])
    for actions in np.random.default_rng(0).integers(2, size=(steps // copies, copies)):
        for part in envs.step(actions)[:4]:
            digest.update(part)
    return digest.digest(), q.session(envs.session_name).progress().steps


def learned(q, steps):
    env = gymnasium.make("CartPole-v1")
    agent = q.learner("cmac", env.observation_space, env.action_space, seed=1).learn(env, steps)
    return agent.session.checkpoint().digest, agent.steps


@pytest.mark.parametrize(
    ("run", "arguments", "mean_bytes"),
    [
        (trajectory, (50, 100_000), 30_000),
        (learned, (2000,), 3000),
        pytest.param(trajectory, (1, 100_000), 10_000, marks=LONG),
        pytest.param(learned, (100_000,), 10_000, marks=LONG),
    ],
)
def test_a_link_cut_at_random_loses_and_repeats_nothing(start_server, run, arguments, mean_bytes):
    server = start_server(tcp=True)
    with quarry_rl.connect(server.address) as q:
        clean = run(q, *arguments)
    with CuttingProxy(server.address, mean_bytes) as proxy, quarry_rl.connect(proxy.address) as q:
        assert run(q, *arguments) == clean
    assert clean[1] == arguments[-1]
    assert proxy.cuts > 30


def test_a_transition_stream_goes_on_across_cuts(start_server):
    server = start_server(tcp=True)

    def watch(q):
        session = q.create_session("CartPole-v1", "random", steps=20_000, paused=True)
        batches = session.transitions()
        session.resume()
        return np.concatenate([batch.observations for batch in batches])

    with quarry_rl.connect(server.address) as q:
        clean = watch(q)
    with CuttingProxy(server.address, 300_000) as proxy, quarry_rl.connect(proxy.address) as q:
        np.testing.assert_array_equal(watch(q), clean)
    assert len(clean) == 20_000
    assert proxy.cuts > 0


def test_a_resume_whose_answer_is_lost_succeeds_though_the_session_has_finished(q, monkeypatch):
    session = q.create_session("CartPole-v1", "random", steps=100, paused=True)
    call_once = q.connection.call_once

    def lose_the_answer(*arguments):
        monkeypatch.undo()
        call_once(*arguments)
        session.wait()
        raise quarry_rl.UnavailableError("the link broke")

    monkeypatch.setattr(q.connection, "call_once", lose_the_answer)
    assert session.resume().steps == 100
    with pytest.raises(quarry_rl.QuarryError, match="reached its target"):
        session.resume()


def test_a_crash_truncates_the_episode(server, q):
    env = q.make("MountainCar-v0")
    first, _ = env.reset()
    last = env.step(2)[0]
    server.restart(crash=True)
    observation, reward, terminated, truncated, info = env.step(2)
    assert (observation == last).all()
    assert (reward, terminated, truncated, info["interrupted"]) == (0, False, True, True)
    assert env.reset()[0][0] != first[0]
    assert env.step(2)[1:4] == (-1, False, False)


def test_a_crash_between_episodes_goes_unseen(server, q):
    env = q.make("MountainCar-v0")
    start, _ = env.reset(seed=0)
    server.restart(crash=True)
    assert (env.reset(seed=0)[0] == start).all()
    assert env.step(2)[1:4] == (-1, False, False)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_crash_truncates_every_copy(server, q, mode):
    envs = q.make_vec("MountainCar-v0", 3, autoreset_mode=mode)
    envs.reset(seed=0)
    last = envs.step([2, 2, 2])[0]
    server.restart(crash=True)
    observations, _, terminated, truncated, infos = envs.step([2, 2, 2])
    assert truncated.all() and not terminated.any()
    if mode is AutoresetMode.SAME_STEP:
        final, first = np.stack(infos["final_obs"]), observations
    elif mode is AutoresetMode.NEXT_STEP:
        final, first = observations, envs.step([2, 2, 2])[0]
    else:
        final, first = observations, envs.reset(options={"reset_mask": truncated})[0]
    assert (final == last).all()
    assert (first[:, 1] == 0).all()
    observations, rewards, *_ = envs.step([2, 2, 2])
    np.testing.assert_allclose(observations[:, 0] - observations[:, 1], first[:, 0], atol=1e-6)
    assert (rewards == -1).all()


def test_learning_goes_on_after_a_crash(server, q):
    class Crashing(gymnasium.Wrapper):
        steps = 0

        def step(self, action):
            self.steps += 1
            if self.steps == 50:
                server.restart(crash=True)
            return super().step(action)

    env = gymnasium.make("CartPole-v1")
    agent = q.learner("cmac", env.observation_space, env.action_space).learn(env, 100)
    agent.session.checkpoint()
    with pytest.warns(UserWarning, match="restarted.*step 100"):
        agent.learn(Crashing(env), 100)
    assert agent.steps == 151


def test_a_server_that_stays_down_is_named(server):
    with quarry_rl.connect(server.address, reconnect_seconds=0.1) as q:
        env = q.make("CartPole-v1")
        env.reset()
        server.kill()
        with pytest.raises(ConnectionError, match=server.address):
            env.step(0)
        server.start()
        q.connection.reconnect_seconds = 30
        assert env.step(0)[3]


def test_a_step_interrupted_by_the_user_leaves_the_environment_usable(server, q):
    def interrupt(*_):
        raise KeyboardInterrupt

    env = q.make("MountainCar-v0")
    start, _ = env.reset(seed=0)
    server.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            env.step(2)
    finally:
        signal.signal(signal.SIGALRM, previous)
        server.process.send_signal(signal.SIGCONT)
    assert (env.reset(seed=0)[0] == start).all()
    assert env.step(2)[1:4] == (-1, False, False)


def test_a_client_may_think_for_ever_but_one_that_vanishes_loses_its_seat(start_server):
    server = start_server("--keepalive", "1s", "--lease", "100ms")
    # In a process of its own, where quarry_rl is the first to start gRPC.
    script = """
import os, sys, time, quarry_rl
q = quarry_rl.connect(sys.argv[1])
env = q.make("MountainCar-v0")
q.learner("cmac", env.observation_space, env.action_space, name="kept").learn(env, 10)
time.sleep(3.5)
os._exit(env.step(0)[3])
"""
    subprocess.run([sys.executable, "-c", script, server.address], check=True)
    with quarry_rl.connect(server.address) as q:
        wait_until(lambda: [session.name for session in q.sessions()] == ["kept"])
        wait_until(lambda: any(saved.steps == 10 for saved in q.checkpoints.list("kept")))
        assert not q.session("kept").progress().seats[0].taken
