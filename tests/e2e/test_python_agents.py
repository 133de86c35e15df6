"""Hosted learners on the client's own environments."""

import dataclasses
from typing import ClassVar

import gymnasium
import numpy as np
import pytest
import quarry_rl
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv

LAYOUTS = [None, *AutoresetMode]


class Corridor(gymnasium.Env):
    """Walk right to the end. Jumping pays best, but is masked or else stopped by a safety layer."""

    LEFT, RIGHT, JUMP = 1, 2, 3
    observation_space = spaces.Discrete(5, start=10)
    action_space = spaces.Discrete(3, start=1)
    metadata: ClassVar = {}

    def __init__(self, masked=False, log=None):
        self.masked = masked
        self.log = [] if log is None else log

    def info(self):
        return {"action_mask": np.int8([self.cell > 10, 1, 0])} if self.masked else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell, self.time = int(self.np_random.integers(10, 14)), 0
        return self.cell, self.info()

    def step(self, action):
        assert action in self.action_space
        assert not self.masked or self.info()["action_mask"][action - 1]
        applied = self.LEFT if action == self.JUMP else int(action)
        before = self.cell
        self.cell = max(10, before + (1 if applied == self.RIGHT else -1))
        self.time += 1
        terminated, truncated = self.cell == 14, self.time == 6
        info = self.info() | ({"applied_action": applied} if applied != action else {})
        if terminated or truncated:
            info["is_success"] = terminated
        verdict = 1 if terminated else 2 if truncated else 0
        self.log.append((before, applied, applied != action, self.cell, terminated, verdict))
        return self.cell, -1.0, terminated, truncated, info


def corridors(mode, **options):
    if mode is None:
        return Corridor(**options)
    return SyncVectorEnv([lambda: Corridor(**options)] * 3, autoreset_mode=mode)


def agent_for(q, env, learner="q-learning", **options):
    return q.learner(learner, env.observation_space, env.action_space, **options)


def take(batches, count):
    """The first `count` transitions of a stream, as one batch."""
    parts = []
    while sum(map(len, parts)) < count:
        parts.append(next(batches))
    names = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
    return quarry_rl.Transitions(
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    )


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("mode", LAYOUTS)
def test_the_learner_sees_exactly_what_the_environment_did(q, mode, masked):
    log = []
    agent = agent_for(q, Corridor, masked=masked)
    batches = agent.session.transitions()
    agent.learn(corridors(mode, masked=masked, log=log), 300)
    assert 300 <= agent.steps == len(log) < 303

    seen = take(batches, len(log))
    columns = [
        "observations",
        "actions",
        "substituted",
        "next_observations",
        "terminated",
        "verdicts",
    ]
    assert list(zip(*(getattr(seen, name) for name in columns), strict=True)) == log
    if masked:
        assert (seen.masks[:, 0] == (seen.observations > 10)).all()
        assert (seen.next_masks[:, 0] == (seen.next_observations > 10)).all()
    else:
        assert seen.substituted.any()


@pytest.mark.parametrize("mode", LAYOUTS)
def test_masks_are_noticed_and_evaluation_is_the_same_in_every_layout(q, mode):
    agent = agent_for(q, Corridor).learn(corridors(mode, masked=True), 600)
    digest = agent.session.checkpoint().digest
    score = agent.evaluate(corridors(mode, masked=True), episodes=10, seed=5)
    distances = [14 - Corridor().reset(seed=5 + episode)[0] for episode in range(10)]
    assert (score.episodes, score.success_rate) == (10, 1)
    assert score.mean_length == -score["mean_return"] == np.mean(distances)
    assert agent.session.checkpoint().digest == digest

    assert agent.predict(12, mask=[1, 1, 0]) == Corridor.RIGHT
    assert agent.predict([12, 12], mask=np.array([[1, 1, 0], [1, 0, 0]])).tolist() == [2, 1]
    menu, values = agent.values(13)
    assert menu.tolist() == [1, 2, 3]
    assert values[1] == pytest.approx(-1, abs=0.2)


@pytest.mark.parametrize(("name", "learner"), [("CliffWalking-v1", "sarsa"), ("Taxi-v4", "sarsa")])
def test_gymnasiums_environment_teaches_what_the_hosted_one_does(q, name, learner):
    env = gymnasium.make(name)
    agent = agent_for(q, env, learner, seed=4).learn(env, 1500)
    hosted = q.create_session(name, learner, seed=4, steps=1500)
    hosted.wait()
    assert agent.session.checkpoint().digest == hosted.checkpoint().digest


def test_a_loop_of_ones_own_learns_the_same(q):
    env = Corridor()
    agent = agent_for(q, env)
    action = agent.begin(*env.reset(seed=0))
    for _ in range(200):
        action = agent.step(*env.step(action))
        if action is None:
            with pytest.raises(ResetNeeded):
                agent.step(10, 0.0)
            action = agent.begin(*env.reset())
    expected = agent_for(q, env).learn(Corridor(), 200)
    cells = np.arange(10, 15)
    assert (agent.values(cells)[1] == expected.values(cells)[1]).all()


class Nested(gymnasium.Env):
    """One step, which pays for matching the lamp with both switches."""

    observation_space = spaces.Dict(
        lamp=spaces.Discrete(2, start=-1),
        noise=spaces.Tuple([spaces.Box(0, 0.1, (1, 1), np.float64)]),
    )
    action_space = spaces.Dict(
        switches=spaces.MultiDiscrete([[2], [2]], start=[[-1], [-1]]),
        dial=spaces.Box(-0.1, 0.1, (1,), np.float64),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = {"lamp": self.np_random.integers(-1, 1), "noise": (np.zeros((1, 1)),)}
        return self.seen, {}

    def step(self, action):
        assert action in self.action_space
        return self.seen, (action["switches"] == self.seen["lamp"]).all(), True, False, {}


def test_nested_spaces_are_learned_saved_and_loaded(q, tmp_path):
    agent = agent_for(q, Nested, action_levels=2).learn(SyncVectorEnv([Nested] * 4), 800)
    agent.save(tmp_path / "maps/nested.quarry")
    with quarry_rl.connect() as other:
        loaded = other.load(tmp_path / "maps/nested.quarry")
        assert loaded.observation_space == Nested.observation_space
        assert loaded.action_space == Nested.action_space
        assert loaded.evaluate(Nested(), episodes=8).mean_return == 1
        assert loaded.steps == agent.steps
        assert loaded.learn(Nested(), 10).steps == agent.steps + 10


def test_a_checkpoint_from_the_command_line_plays_gymnasiums_environment(q, quarry):
    trained = quarry.json(
        "train", "--env", "MountainCar-v0", "--learner", "cmac", "--steps", 30_000
    )
    expected = quarry.json("eval", trained["checkpoint"], "--episodes", 5, "--seed", 0)
    agent = q.load(trained["checkpoint"])
    score = agent.evaluate(gymnasium.make_vec("MountainCar-v0", 5, "sync"), episodes=5, seed=0)
    assert score.mean_return == pytest.approx(expected["mean_return"], abs=2)
    assert score.mean_return > -200
    with pytest.raises(ValueError, match=r"observation space.*4 dimensions"):
        agent.learn(gymnasium.make("CartPole-v1"), 1)
    agent.close()
    assert not q.sessions()
    assert not q.checkpoints.list()


def test_an_agent_that_has_learned_outlives_its_client(server):
    with quarry_rl.connect(server.address) as q:
        agent_for(q, Corridor, name="walker").learn(Corridor(), 50)
        learned = agent_for(q, Corridor).learn(Corridor(), 1).session.name
        agent_for(q, Corridor).predict(10)
    server.restart()
    with quarry_rl.connect(server.address) as q:
        assert {session.name for session in q.sessions()} == {"walker", learned}
        assert q.agent("walker").learn(Corridor(), 50).steps == 100


def test_teaching_from_a_stream(q):
    source = agent_for(q, Corridor)
    batches = source.session.transitions()
    recorded = take(batches, source.learn(Corridor(masked=False), 400).steps)
    pupil = agent_for(q, Corridor)
    with pytest.raises(ValueError, match=r"terminated has shape \(3,\)"):
        pupil.teach(dataclasses.replace(recorded, terminated=[0, 0, 0]))
    assert pupil.teach(recorded) == 400
    cells = np.arange(10, 14)
    np.testing.assert_allclose(pupil.values(cells)[1], source.values(cells)[1], atol=1e-5)


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        (([0, np.nan], 0), r"(?i)speed.*nan|nan.*speed"),
        (([0, 0], np.inf), r"(?i)reward.*inf"),
        (([0, 0, 0], 0), r"observation has shape \(3,\); expected shape \(2,\)"),
        (([0, 0], None), "reward is"),
        (([0, 0], 0, False, False, {"applied_action": 7}), r"push.*7|7.*push"),
    ],
)
def test_a_bad_outcome_is_named_and_the_episode_goes_on(q, outcome, message):
    agent = q.learner(
        "cmac",
        spaces.Box(-1, 1, (2,)),
        spaces.Discrete(2),
        names=["place", "speed"],
        action_names=["push"],
    )
    with pytest.raises(quarry_rl.InvalidArgumentError, match="speed"):
        agent.begin([0, np.nan])
    agent.begin([0, 0])
    with pytest.raises(quarry_rl.InvalidArgumentError, match=message):
        agent.step(*outcome)
    assert agent.step([0, 0], 1) in (0, 1)
    assert agent.steps == 1


@pytest.mark.parametrize(("shape", "size"), [((84, 84, 3), "21168"), ((28, 28), "784")])
def test_an_image_is_refused_with_its_size(q, shape, size):
    with pytest.raises(quarry_rl.InvalidArgumentError, match=size):
        q.learner("fuzzy-qmap", spaces.Box(0, 255, shape, np.uint8), spaces.Discrete(2))


def test_a_goal_replaces_the_reward_and_asks_how_episodes_end(q):
    cart = gymnasium.make("CartPole-v1")
    names = ["position", "velocity", "angle", "spin"]
    options = {"goal": "angle is near zero", "names": names}
    with pytest.raises(quarry_rl.QuarryError, match="is_success"):
        agent_for(q, cart, "cmac", **options).learn(cart, 200)
    agent = agent_for(q, cart, "cmac", goal_options={"termination": "failure"}, **options)
    batches = agent.session.transitions()
    seen = take(batches, agent.learn(cart, 200).steps)
    assert (seen.native_rewards == 1).all()
    assert len(set(seen.rewards)) > 10


def test_the_progress_bar_shows_when_asked(q, capsys):
    agent = agent_for(q, Corridor).learn(Corridor(), 20)
    assert not capsys.readouterr().err
    agent.learn(Corridor(), 20, progress=True)
    assert "100%" in capsys.readouterr().err


def test_an_endless_evaluation_is_cut_short_with_a_warning(q):
    env = gymnasium.make("CliffWalking-v1")
    with pytest.warns(UserWarning, match="max_steps=5"):
        assert agent_for(q, env).evaluate(env, episodes=1, max_steps=5).mean_length == 5


def test_a_mask_that_comes_too_late_is_not_ignored_in_silence(q):
    agent = agent_for(q, Corridor).learn(Corridor(), 10)
    with pytest.warns(UserWarning, match="masked=True"):
        agent.begin(10, {"action_mask": [0, 1, 0]})


def test_rules_in_words_play_the_clients_environment(q):
    env = gymnasium.make("MountainCar-v0")
    envs = gymnasium.make_vec("MountainCar-v0", 10, "sync")
    agent = agent_for(q, env, "fuzzy-qmap", names=["position", "velocity"]).learn(env, 4000)
    assert "velocity" in agent.rules(max_rules=3).rules[0].condition
    words = agent.distil(envs, max_rules=8)
    assert 0 < len(words.rules) <= 8
    assert agent.evaluate(envs, episodes=10, rules=words).mean_return > -200
    assert "car_" in agent.export("c", rules=words, name="car")
    assert "RuleBlock" in agent.export("fll")


def test_a_goal_is_explained_before_training(q):
    hosted = q.explain_goal("CartPole-v1", "position is near 1")
    own = q.learner(
        "cmac", spaces.Box(-2, 2), spaces.Discrete(2), names=["x"], goal="x is near 1"
    ).explain_goal()
    for explanation in (hosted, own):
        assert explanation.peak.values[0].value == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("mode", LAYOUTS)
def test_a_goal_is_judged_as_the_server_judges_its_own_episodes(q, tmp_path, mode):
    session = q.create_session("CartPole-v1", "cmac", goal="position is near 0.3", steps=100)
    session.wait()
    agent = q.load(session.save(tmp_path / "map.quarry"))
    env = q.make_vec("CartPole-v1", 3, autoreset_mode=mode) if mode else q.make("CartPole-v1")
    ours, expected = agent.evaluate(env, episodes=5), session.evaluate(episodes=5)
    assert 0 < expected.mean_degree < 1
    for name in ("mean_degree", "mean_return", "mean_length", "return_deviation"):
        assert ours[name] == pytest.approx(expected[name])


def test_a_goal_on_a_hosted_environments_info_goes_on_from_python(q, tmp_path):
    session = q.create_session("Pendulum-v1", "cmac", goal="angle is near 0", steps=100)
    session.wait()
    agent, env = q.load(session.save(tmp_path / "map.quarry")), q.make("Pendulum-v1")
    expected = session.evaluate(episodes=1).mean_degree
    assert agent.evaluate(env, episodes=1).mean_degree == pytest.approx(expected)
    for mode in AutoresetMode:
        envs = q.make_vec("Pendulum-v1", 2, autoreset_mode=mode)
        assert agent.evaluate(envs, episodes=1).mean_degree == pytest.approx(expected)
    agent.learn(envs, 410).learn(env, 10)

    plain = gymnasium.make("Pendulum-v1")
    assert agent.evaluate(plain, episodes=1).mean_degree is None
    with pytest.raises(ValueError, match=r"info\['angle'\] is missing"):
        agent.learn(plain, 1)


class Heater(gymnasium.Env):
    """Seeds as many older programs do, and has its temperature only in the info."""

    observation_space = spaces.Box(-np.inf, np.inf, (1,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.random = np.random.RandomState(seed)
        self.heat, self.time = self.random.uniform(0, 10), 0
        return np.float32([self.heat / 10]), {"heat": self.heat}

    def step(self, action):
        self.heat, self.time = self.heat + (1 if action else -1), self.time + 1
        return np.float32([self.heat / 10]), 0, False, self.time == 30, {"heat": self.heat}


def test_a_goal_reads_the_info_of_ones_own_environment(q):
    def make():
        goal = "heat is near 7 within 4"
        ranges = {"observation": (-1, 2)}
        return agent_for(q, Heater, "cmac", goal=goal, info_names=["heat"], ranges=ranges)

    agent, pupil = make(), make()
    assert pupil.evaluate(Heater(), 5).mean_degree < 0.5
    batches = agent.session.transitions()
    agent.learn(Heater(), 1.5e3, seed=np.int64(1))
    assert agent.evaluate(Heater(), 5).mean_degree > 0.8
    seen = take(batches, 1500)
    with pytest.raises(quarry_rl.InvalidArgumentError, match="info"):
        pupil.teach(seen)
    pupil.teach(dataclasses.replace(seen, info={"heat": 10 * seen.next_observations[:, 0]}))
    assert pupil.evaluate(Heater(), 5).mean_degree > 0.8


def test_an_environment_for_the_old_gym_is_told_what_to_return(q):
    class OldReset(Heater):
        def reset(self, **options):
            return super().reset(**options)[0]

    class OldStep(Heater):
        def step(self, action):
            return super().step(action)[:4]

    agent = agent_for(q, Heater)
    for env, message in ((OldReset(), "and a dict"), (OldStep(), "truncated"), ("Taxi-v3", "make")):
        for method in (agent.learn, agent.evaluate):
            with pytest.raises(quarry_rl.InvalidArgumentError, match=message):
                method(env, 1)


def test_a_runs_folder_is_loaded_and_asked_about_a_large_grid(q, quarry):
    run = quarry.json("train", "--env", "MountainCar-v0", "--learner", "cmac", "--steps", 500)
    agent = q.load(run["folder"])
    grid = np.random.default_rng(0).uniform([-1.2, -0.07], [0.6, 0.07], (70_000, 2))
    some = slice(None, None, 997)
    np.testing.assert_equal(agent.predict(grid)[some], agent.predict(grid[some]))
    np.testing.assert_equal(agent.values(grid)[1][some], agent.values(grid[some])[1])
