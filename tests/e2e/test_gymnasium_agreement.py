"""The hosted tasks against the real Gymnasium package, step for step."""

import gymnasium
import numpy as np
import pytest

TAXI = max(name for name in gymnasium.registry if name.startswith("Taxi-"))
TASKS = [
    ("MountainCar-v0", {}),
    ("MountainCarContinuous-v0", {}),
    ("CartPole-v1", {}),
    ("Acrobot-v1", {}),
    ("Pendulum-v1", {}),
    ("FrozenLake-v1", {}),
    ("CliffWalking-v1", {}),
    (TAXI, {}),
    ("MountainCar-v0", {"goal_velocity": 0.04}),
    ("CartPole-v1", {"sutton_barto_reward": True, "max_episode_steps": 15}),
    ("Pendulum-v1", {"g": 3.7, "max_episode_steps": 30}),
    ("FrozenLake-v1", {"is_slippery": False}),
    ("FrozenLake8x8-v1", {"success_rate": 0.8}),
    ("CliffWalking-v1", {"is_slippery": True}),
]

# Random play never reaches these tasks' goals, nor keeps the pole up.
SKILLED = {
    "MountainCar-v0": lambda seen: 2 * int(seen[1] >= 0),
    "MountainCarContinuous-v0": lambda seen: np.float32([0.9 if seen[1] >= 0 else -0.9]),
    "CartPole-v1": lambda seen: int(seen[2] + 0.3 * seen[3] > 0),
    "Acrobot-v1": lambda seen: 2 * int(seen[5] > 0),
}


@pytest.fixture
def pair(q):
    def make(name, options):
        return q.make(name, **options), gymnasium.make(name, **options)

    return make


def assert_same_start(ours, theirs, **arguments):
    (observation, info), (expected, expected_info) = (e.reset(**arguments) for e in (ours, theirs))
    # NumPy takes a starting acrobot's sines in float32, which may cost it the last bit.
    ulps = 1 if theirs.spec.id == "Acrobot-v1" else 0
    np.testing.assert_array_max_ulp(np.float32(observation), np.float32(expected), ulps)
    assert_same_info(info, expected_info)
    return expected


def assert_same_info(info, expected):
    for name, value in expected.items():
        np.testing.assert_allclose(info[name], value, atol=1e-6, err_msg=name)


def play(ours, theirs, seed, choose, steps=100):
    """Return how many episodes terminated."""
    seen = assert_same_start(ours, theirs, seed=seed)
    terminations = 0
    for step in range(steps):
        action = choose(seen)
        observation, reward, *flags, info = ours.step(action)
        seen, expected_reward, *expected_flags, expected_info = theirs.step(action)
        where = f"seed {seed}, step {step}"
        assert flags == expected_flags, where
        assert np.max(np.abs(observation - seen)) <= 1e-5, where
        assert abs(reward - expected_reward) <= 1e-5, where
        assert_same_info(info, expected_info)
        terminations += flags[0]
        if any(flags):
            seen = assert_same_start(ours, theirs)
    return terminations


@pytest.mark.parametrize(("name", "options"), TASKS, ids=str)
def test_random_play_agrees(pair, name, options):
    ours, theirs = pair(name, options)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    for seed in 0, 42, 2**40 + 7:
        theirs.action_space.seed(seed)
        play(ours, theirs, seed, lambda _: theirs.action_space.sample())


@pytest.mark.parametrize("name", SKILLED)
def test_skilled_play_agrees(pair, name):
    ours, theirs = pair(name, {})
    terminations = sum(play(ours, theirs, seed, SKILLED[name], steps=150) for seed in range(3))
    assert (terminations == 0) == (name == "CartPole-v1")


def test_every_move_of_the_taxi_agrees(q):
    """Moves drawn from the mask reach every wall and stop, and deliver passengers."""
    ours = q.make_vec(TAXI, num_envs=64)
    theirs = gymnasium.make_vec(TAXI, num_envs=64, vectorization_mode="sync")
    ours.reset(seed=0)
    _, info = theirs.reset(seed=0)
    random = np.random.default_rng(0)
    deliveries = 0
    for _ in range(300):
        actions = np.argmax(random.random((64, 6)) + 0.5 * info["action_mask"], axis=1)
        *result, our_info = ours.step(actions)
        *expected, info = theirs.step(actions)
        np.testing.assert_equal(result, expected)
        np.testing.assert_equal(our_info["action_mask"], info["action_mask"])
        deliveries += expected[2].sum()
    assert deliveries > 0


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("MountainCar-v0", {"low": -1.0, "high": 0.2}),
        ("MountainCarContinuous-v0", {"low": -0.9}),
        ("CartPole-v1", {"low": -0.1, "high": 0.15}),
        ("Acrobot-v1", {"high": 0.4}),
        ("Pendulum-v1", {"x_init": 0.5, "y_init": 3.0}),
    ],
)
def test_reset_options_agree(pair, name, options):
    assert_same_start(*pair(name, {}), seed=5, options=options)
