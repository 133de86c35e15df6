"""Hosted environments through `quarry_rl`, beside Gymnasium's own."""

import warnings

import gymnasium
import numpy as np
import pytest
import quarry_rl
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from processes import wait_until

CLASSIC = ["MountainCar-v0", "MountainCarContinuous-v0", "CartPole-v1", "Acrobot-v1", "Pendulum-v1"]
GRIDS = ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4"]


def assert_close(ours, theirs):
    assert np.asarray(ours).dtype == np.asarray(theirs).dtype
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def test_every_single_agent_environment_passes_gymnasiums_checker(q):
    names = [
        name
        for name, info in q.environments().items()
        if sum(not seat.default_player for seat in info.spec.seats) == 1
    ]
    assert {*CLASSIC, "PuddleWorld-v0"} < set(names)
    for name in names:
        with q.make(name) as env, warnings.catch_warnings():
            warnings.simplefilter("error")
            # Gymnasium says the same of its own CartPole and Pendulum.
            warnings.filterwarnings("ignore", ".*(infinity|symmetric and normalized)")
            check_env(env)


@pytest.mark.parametrize("name", CLASSIC + GRIDS)
def test_an_environment_matches_gymnasiums(q, name):
    ours, theirs = q.make(name), gymnasium.make(name)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert ours.spec.max_episode_steps == theirs.spec.max_episode_steps
    theirs.action_space.seed(0)
    for seed in (7, None):
        assert_close(ours.reset(seed=seed)[0], theirs.reset(seed=seed)[0])
        for _ in range(40):
            action = theirs.action_space.sample()
            step, expected = ours.step(action), theirs.step(action)
            assert_close(step[0], expected[0])
            assert step[1:4] == pytest.approx(expected[1:4], rel=1e-4, abs=1e-4)
            if "action_mask" in expected[4]:
                assert_close(step[4]["action_mask"], expected[4]["action_mask"])
            if step[2] or step[3]:
                break


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "steps"), [("CartPole-v1", 60), ("Taxi-v4", 203)])
def test_a_vector_environment_matches_gymnasiums(q, name, steps, mode):
    ours = q.make_vec(name, num_envs=5, autoreset_mode=mode)
    theirs = gymnasium.make_vec(name, 5, "sync", {"autoreset_mode": mode})
    assert ours.metadata["autoreset_mode"] == mode
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert_close(ours.reset(seed=3)[0], theirs.reset(seed=3)[0])
    theirs.action_space.seed(0)
    endings = 0
    for _ in range(steps):
        actions = theirs.action_space.sample()
        (*step, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        for part, expected_part in zip(step, expected, strict=True):
            assert_close(part, expected_part)
            assert part.flags.writeable
        if "action_mask" in expected_infos:
            assert_close(infos["action_mask"], expected_infos["action_mask"])
        ended = step[2] | step[3]
        endings += ended.sum()
        assert ("final_obs" in infos) == ("final_obs" in expected_infos)
        if "final_obs" in infos:
            assert_close(infos["_final_obs"], expected_infos["_final_obs"])
            for copy in np.flatnonzero(ended):
                assert_close(infos["final_obs"][copy], expected_infos["final_obs"][copy])
        if mode is AutoresetMode.DISABLED and ended.any():
            with pytest.raises(ResetNeeded):
                ours.step(actions)
            restarts = (envs.reset(options={"reset_mask": ended})[0] for envs in (ours, theirs))
            assert_close(*restarts)
    assert endings >= 5


def test_seeds_by_copy_and_reset_options(q):
    ours, theirs = q.make_vec("CartPole-v1", 3), gymnasium.make_vec("CartPole-v1", 3, "sync")
    for arguments in (
        {"seed": [5, 0, 2**40]},
        {"seed": [None, 1, None], "options": {"low": 0.01, "high": 0.02, "unknown": "ignored"}},
    ):
        assert_close(ours.reset(**arguments)[0], theirs.reset(**arguments)[0])


def test_unseeded_environments_differ(q):
    first, second = (q.make("CartPole-v1").reset()[0] for _ in range(2))
    assert (first != second).all()


def test_the_largest_batch_matches_a_single_copy(q):
    envs, env = q.make_vec("Acrobot-v1", 65536), q.make("Acrobot-v1")
    envs.reset(seed=0)
    env.reset(seed=65535)
    observations, rewards, *_ = envs.step(np.full(65536, 2))
    assert (observations[-1] == env.step(2)[0]).all()
    assert (rewards == -1).all()


def test_each_copy_is_drawn_as_it_stands(q):
    envs = q.make_vec("Pendulum-v1", 2, render_mode="rgb_array")
    env = q.make("Pendulum-v1", render_mode="rgb_array")
    envs.reset(seed=0)
    env.reset(seed=1)
    first, second = envs.render()
    assert (second == env.render()).all()
    assert (first != second).any()


@pytest.mark.parametrize(
    ("name", "action", "message"),
    [
        ("CartPole-v1", 2, r"action.* 2"),
        ("CartPole-v1", 257, r"action.* 257"),
        ("CartPole-v1", 0.5, r"action.* 0\.5"),
        ("CartPole-v1", "left", "action is 'left', of type str"),
        ("CartPole-v1", [0, 1], r"action has shape \(2,\); expected shape \(\)"),
        ("Pendulum-v1", [np.nan], r"(?i)torque.*nan|nan.*torque"),
        ("Pendulum-v1", [2.5], r"torque.*2\.5|2\.5.*torque"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(q, name, action, message):
    env, untouched = q.make(name), q.make(name)
    envs = q.make_vec(name, 2)
    for each in (env, untouched, envs):
        each.reset(seed=0)
    with pytest.raises(quarry_rl.InvalidArgumentError, match=message):
        env.step(action)
    with pytest.raises(quarry_rl.InvalidArgumentError, match="action"):
        envs.step([action, action])
    good = env.action_space.sample()
    expected = untouched.step(good)[0]
    assert (env.step(good)[0] == expected).all()
    assert (envs.step([good, good])[0][0] == expected).all()


def test_mistakes_in_making_an_environment_are_named(q):
    with pytest.raises(quarry_rl.QuarryError, match="CartPole-v1"):
        q.make("CartPoel-v1")
    with pytest.raises(ValueError, match="wind"):
        q.make("CartPole-v1", wind=3)
    with pytest.raises(ValueError, match=r"65,?536"):
        q.make_vec("CartPole-v1", 65537)
    with pytest.raises(ValueError, match="make_parallel"):
        q.make("PreyHunters-v0")
    with pytest.raises(ResetNeeded):
        q.make("CartPole-v1").step(0)
    wait_until(lambda: len(q.sessions()) <= 1)


def test_closing_an_environment_frees_its_session(q):
    env = q.make("CartPole-v1")
    assert [session.name for session in q.sessions()] == [env.session_name]
    env.close()
    wait_until(lambda: not q.sessions())
    with pytest.raises(quarry_rl.QuarryError, match="closed"):
        env.reset()
