"""`q.make_parallel` and `q.join` against a real server."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import quarry_rl
from gymnasium.error import ResetNeeded
from pettingzoo.test import parallel_api_test, parallel_seed_test
from processes import wait_until
from quarry_rl import messages as pb
from quarry_rl.seats import SeatStream

ENV = "PreyHunters-v0"
HUNTERS = [f"hunter_{i}" for i in range(4)]
EAST, STAY = 0, 4


def create(q, remote=1, others="surround", step_deadline=None, **options):
    seats = dict.fromkeys(HUNTERS[remote:], others)
    return q.create_session(
        ENV, name="hunt", seats=seats, env_options=options, step_deadline=step_deadline
    )


@pytest.mark.parametrize(
    "options", [{}, {"size": 5, "hunters": 6, "view": "absolute", "seats": {"prey": "remote"}}]
)
def test_pettingzoo_checks_pass_with_no_warning(q, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        parallel_api_test(q.make_parallel(ENV, **options), num_cycles=400)
        parallel_seed_test(lambda: q.make_parallel(ENV, **options), num_cycles=400)


def test_a_seed_repeats_an_episode_prey_included(q):
    game = q.make_parallel(ENV, render_mode="rgb_array")

    def episode(seed):
        game.reset(seed=seed)
        return [game.step(dict.fromkeys(HUNTERS, STAY))[0]["hunter_0"] for _ in range(30)]

    assert game.possible_agents == HUNTERS
    np.testing.assert_array_equal(episode(1), episode(1))
    assert not np.array_equal(episode(1), episode(2))
    assert game.observation_space("hunter_0").contains(episode(3)[-1])
    assert game.render().shape == (480, 480, 3)


def test_a_capture_ends_the_game_for_every_agent(q):
    game = q.make_parallel(
        ENV, size=5, seats=dict.fromkeys(HUNTERS, "surround") | {"prey": "remote"}
    )
    with pytest.raises(ResetNeeded):
        game.step({"prey": STAY})
    game.reset(seed=0)
    with pytest.raises(quarry_rl.InvalidArgumentError, match="one for each"):
        game.step({"hunter_0": STAY})
    while game.agents:
        _, rewards, terminations, _, infos = game.step({"prey": STAY})
    assert terminations == {"prey": True} and rewards["prey"] <= -1
    assert infos["prey"]["captured"] == 1 and not infos["prey"]["is_success"]


def test_a_lost_server_truncates_a_parallel_game(server, q):
    game = q.make_parallel(ENV)
    game.reset(seed=0)
    server.restart(crash=True)
    *_, truncations, infos = game.step(dict.fromkeys(HUNTERS, STAY))
    assert all(truncations.values()) and infos["hunter_0"]["interrupted"] and not game.agents
    game.reset()
    assert not any(game.step(dict.fromkeys(HUNTERS, STAY))[3].values())


def test_reset_in_a_shared_game_restarts_nothing(q):
    session = create(q, max_episode_steps=3)
    env = q.join("hunt", seat="hunter_0")
    env.reset(seed=1)
    observation = env.step(STAY)[0]
    np.testing.assert_array_equal(env.reset(seed=2)[0], observation)
    assert [env.step(STAY)[3] for _ in range(2)] == [False, True]
    assert env.observation_space.contains(env.reset()[0])
    assert (session.progress().steps, session.progress().episodes) == (3, 1)


def test_a_late_action_is_never_applied_and_the_transition_says_so(q):
    session = create(q, 2, step_deadline=0.05, view="absolute", prey="still")
    slow, _silent = (q.join("hunt", seat=seat) for seat in HUNTERS[:2])
    start, _ = slow.reset()
    batch = next(session.transitions(seat="hunter_0"))
    assert batch.substituted.all() and (batch.actions == STAY).all()
    session.pause()
    observation, reward, _, _, info = slow.step(EAST)
    assert info["late"] and reward == 0
    steps = session.progress().steps
    session.resume()
    wait_until(lambda: session.progress().steps > steps + 1)
    np.testing.assert_array_equal(observation[:2], start[:2])
    np.testing.assert_array_equal(slow.reset()[0][:2], start[:2])


def test_a_stale_or_early_step_number_and_another_seats_action_are_refused(server, q):
    create(q)
    stream = SeatStream(q.connection, "hunt", seats=["hunter_0"])
    stay = bytes([STAY])
    stream.act(stay)
    for number, cause in ((0, "step 0 is stale"), (9, "step 9 has not come")):
        stream.latest.step_number = number
        with pytest.raises(quarry_rl.QuarryError, match=cause):
            stream.act(stay)
    stream.close()

    join = pb.Join(session="hunt", seats=["hunter_0"], player_id="a secret of enough length")
    act = pb.Act(step_number=1, actions=[stay, stay])
    requests = [pb.PlaySeatRequest(join=join), pb.PlaySeatRequest(sequence=1, act=act)]
    _, answer = server.rpc.PlaySeat(iter(requests))
    assert "this client holds 1" in answer.refusal.message


def test_a_taken_or_unknown_seat_is_named_and_a_closed_one_is_free(q):
    create(q)
    env = q.join("hunt", seat="hunter_0")
    with pytest.raises(quarry_rl.QuarryError, match="hunter_0 is taken"):
        q.join("hunt", seat="hunter_0")
    with pytest.raises(quarry_rl.QuarryError, match='unknown seat "hunter_7"'):
        q.join("hunt", seat="hunter_7")
    env.close()
    q.join("hunt", seat="hunter_0").step(STAY)
    q.create_session(ENV, name="many", copies=2)
    with pytest.raises(quarry_rl.InvalidArgumentError, match="2 copies"):
        q.join("many", seat="hunter_0")


def test_a_joined_seat_is_told_of_an_evaluation(q):
    session = create(q, size=5, max_episode_steps=4)
    env = q.join("hunt", seat="hunter_0")
    _, info = env.reset()
    scored = 0
    with ThreadPoolExecutor() as pool:
        evaluation = pool.submit(session.evaluate, episodes=3)
        while not evaluation.done() or info["evaluating"]:
            evaluating = info["evaluating"]
            _, _, terminated, truncated, info = env.step(STAY)
            scored += evaluating and not info["interrupted"]
            if terminated or truncated:
                _, info = env.reset()
    assert scored == round(3 * evaluation.result().mean_length)


def test_the_example_hunter_learns_to_close_in(server, q, repository):
    session = create(q, size=7)
    example = repository / "client/examples/python/hunter.py"
    env = os.environ | {"QUARRY_SERVER": server.address}
    subprocess.run([sys.executable, example, "hunt", "hunter_0", "3000"], env=env, check=True)
    assert session.progress().recent.success_rate >= 0.8
