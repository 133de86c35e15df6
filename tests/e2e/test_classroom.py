"""Thirty members on one server, each with a game and a Python hunter of their own."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import quarry_rl
from members import connect_as, issue_file
from quarry_rl import messages as pb

MEMBERS = 30
STEPS = 40
SEATS = {"hunter_0": "remote", "hunter_1": "chase", "hunter_2": "chase", "hunter_3": "chase"}


def try_to_touch(q, game):
    def call(method, **fields):
        request = getattr(pb, pb.METHODS[method].input_type.name)(**fields)
        return lambda: q.connection.call(method, request, pb.Session)

    verbs = ("Get", "Draw", "Pause", "Resume", "Evaluate", "Delete")
    attempts = [call(f"{verb}Session", name=game) for verb in verbs]
    attempts.append(call("SaveCheckpoint", session=game))
    attempts.append(call("CreateSession", name="copy", checkpoint=f"sessions/{game}"))
    attempts.append(lambda: q.join(game, seat="hunter_0", replace=True))
    for attempt in attempts:
        with pytest.raises(quarry_rl.AccessError):
            attempt()


def test_thirty_members_play_at_once_and_none_can_touch_another_game(start_server, tmp_path):
    server = start_server("--secure", tcp=True)
    files = [issue_file(server, tmp_path, f"student-{index}") for index in range(MEMBERS)]
    everyone = threading.Barrier(MEMBERS, timeout=100)

    def play(index):
        game = f"game-{index}"
        with connect_as(files[index]) as q:
            session = q.create_session("PreyHunters-v0", name=game, seats=SEATS, seed=index)
            with q.join(game, seat="hunter_0") as hunter:
                _, info = hunter.reset()
                for step in range(STEPS):
                    if step == STEPS // 2:
                        everyone.wait()
                        try_to_touch(q, f"game-{(index + 1) % MEMBERS}")
                        everyone.wait()
                    move = hunter.action_space.sample(info["action_mask"])
                    *_, captured, truncated, info = hunter.step(move)
                    assert not info["interrupted"]
                    if captured or truncated:
                        _, info = hunter.reset()
            assert [seen.name for seen in q.sessions()] == [game]
            return session.describe().progress.steps

    def play_or_give_up(index):
        try:
            return play(index)
        except threading.BrokenBarrierError:
            return None
        except BaseException:
            everyone.abort()
            raise

    with ThreadPoolExecutor(MEMBERS) as threads:
        assert list(threads.map(play_or_give_up, range(MEMBERS))) == [STEPS] * MEMBERS
