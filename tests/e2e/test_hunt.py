"""Prey and hunters with real processes: `quarry join`, deadlines, restarts and the picture."""

import json
import os
import signal
import subprocess

import pytest
from processes import wait_until
from quarry_rl import messages as pb

ENV = "PreyHunters-v0"
HUNTERS = [f"hunter_{i}" for i in range(4)]


def create(server, *flags, size=7):
    flags = ("--env", ENV, "--name", "hunt", "--env-set", f"size={size}", *flags)
    server.quarry("session", "create", *flags)


def scripts(*seats, player="surround"):
    return [word for seat in seats for word in ("--seat", f"{seat}={player}")]


def join(server, seat, *flags):
    return server.quarry.spawn("join", "hunt", "--seat", seat, "--json", *flags)


def finish(process, code=0):
    stdout, stderr = process.communicate(timeout=60)
    assert process.returncode == code, stderr
    return json.loads(stdout)


def leave(process):
    process.send_signal(signal.SIGINT)
    return finish(process, 130)


def progress(server):
    return server.rpc.GetSession(pb.GetSessionRequest(name="hunt")).progress


def connected(server):
    return sum(seat.connected for seat in progress(server).seats)


def plays_on(server, steps=20):
    start = progress(server).steps
    wait_until(lambda: progress(server).steps >= start + steps)


def hosted_digests(quarry, learner, *flags):
    result = quarry.json(
        "train", "--env", ENV, "--env-set", "size=7", "--learner", learner, "--seed", 5, *flags
    )
    seats = quarry.json("inspect", result["checkpoint"])["seats"]
    return [seat["digest"] for seat in seats if "digest" in seat]


def test_four_processes_learn_the_maps_of_four_hosted_learners(server, quarry):
    """Even with an evaluation in the middle."""
    create(server, "--seed", 5, "--paused")
    hunters = [join(server, seat, "--learner", "qsom", "--seed", 5) for seat in HUNTERS]
    wait_until(lambda: connected(server) == 4)
    server.quarry("session", "resume", "hunt", "--steps", 10**6)
    plays_on(server, 300)
    server.quarry("session", "pause", "hunt")
    score = server.quarry.json("session", "eval", "hunt", "--episodes", 5)
    assert (score["episodes"], score["missed_deadlines"]) == (5, 0)
    assert server.quarry.json("session", "eval", "hunt", "--episodes", 5) == score

    steps = progress(server).steps + 300
    server.quarry("session", "resume", "hunt", "--steps", steps)
    results = [finish(hunter) for hunter in hunters]
    assert {result["steps"] for result in results} == {steps}
    digests = [result["digest"] for result in results]
    assert digests == hosted_digests(quarry, "qsom", "--steps", steps)
    assert len(set(digests)) == 4


def test_hosted_and_remote_seats_mix_in_several_copies(server, quarry):
    create(server, "--seed", 5, "--copies", 3, *scripts(*HUNTERS[1:], player="modular-q"))
    result = finish(join(server, "hunter_0", "--learner", "modular-q", "--steps", 600))
    hosted = hosted_digests(quarry, "modular-q", "--steps", 600, "--copies", 3)
    assert result["digest"] == hosted[0]


def test_a_remote_team_scores_as_the_same_team_hosted(server, quarry):
    trained = quarry.json("train", "--env", ENV, "--env-set", "size=7", "--learner", "qsom")
    create(server, "--paused")
    for seat in HUNTERS:
        join(server, seat, "--resume", trained["checkpoint"])
    wait_until(lambda: connected(server) == 4)
    remote = server.quarry.json("session", "eval", "hunt", "--episodes", 20)
    hosted = quarry.json("eval", trained["checkpoint"], "--episodes", 20)
    assert remote["success_rate"] == hosted["success_rate"] >= 0.95
    assert remote["mean_length"] == pytest.approx(hosted["mean_length"])


def test_the_game_outlives_a_killed_and_a_frozen_hunter(server, tmp_path):
    create(server, "--step-deadline", "20ms")
    hunters = [join(server, seat, "--out", seat, "--save-every", "100ms") for seat in HUNTERS]
    saved = tmp_path / "hunter_0"
    wait_until(lambda: (saved / "checkpoint.quarry").exists())
    wait_until(lambda: server.quarry.json("inspect", saved)["steps"] > 0)
    hunters[0].kill()
    hunters[1].send_signal(signal.SIGSTOP)
    plays_on(server)
    assert all(seat.missed_deadlines >= 15 for seat in progress(server).seats[:2])
    score = server.quarry.json("session", "eval", "hunt", "--episodes", 1)
    # On a busy machine the two healthy hunters may miss a few as well.
    assert 2 <= score["missed_deadlines"] / score["mean_length"] < 4

    before = server.quarry.json("inspect", saved)["steps"]
    back = join(server, "hunter_0", "--resume", saved, "--steps", before + 30)
    other = join(server, "hunter_1", "--learner", "qcon", "--steps", 30, "--replace")
    assert finish(back)["folder"] == str(saved)
    assert server.quarry.json("inspect", saved)["steps"] == before + 30
    assert finish(other)["steps"] == 30

    hunters[1].send_signal(signal.SIGCONT)
    _, stderr = hunters[1].communicate(timeout=60)
    assert hunters[1].returncode == 1
    assert "taken" in stderr and "--resume" in stderr
    assert all(leave(hunter)["steps"] > 50 for hunter in hunters[2:])


def test_a_thawed_hunter_is_late_once_and_plays_on(server):
    create(server, "--step-deadline", "20ms", *scripts(*HUNTERS[2:]))
    frozen, _ = (join(server, seat) for seat in HUNTERS[:2])
    plays_on(server)
    frozen.send_signal(signal.SIGSTOP)
    plays_on(server, 5)
    frozen.send_signal(signal.SIGCONT)
    plays_on(server, 200)
    result = leave(frozen)
    assert result["late_actions"] >= 1
    assert result["steps"] > 100


@pytest.mark.parametrize("crash", [False, True])
def test_hunters_reconnect_to_a_restarted_server(server, crash):
    create(server, "--step-deadline", "200ms")
    hunters = [join(server, seat) for seat in HUNTERS]
    plays_on(server, 100)
    server.restart(crash=crash)
    wait_until(lambda: connected(server) == 4)
    plays_on(server, 100)
    assert [leave(hunter)["interruptions"] for hunter in hunters] == [1] * 4


def test_the_game_waits_for_its_seats_and_when_all_have_gone(server):
    create(server, "--step-deadline", "5ms", *scripts(*HUNTERS[2:]))
    first = join(server, "hunter_0")
    wait_until(lambda: connected(server) == 1)
    assert server.quarry.json("session", "get", "hunt")["steps"] == 0
    finish(join(server, "hunter_1", "--steps", 10))
    leave(first)
    wait_until(lambda: progress(server).state == pb.Progress.STATE_WAITING)
    steps = progress(server).steps
    assert server.quarry.json("session", "get", "hunt")["steps"] == steps >= 10


def test_a_client_can_play_the_prey(server):
    create(server, *scripts(*HUNTERS), "--seat", "prey=remote")
    assert finish(join(server, "prey", "--steps", 300))["episodes"] > 0


def test_mistakes_name_their_cause_and_leave_nothing_behind(server, tmp_path):
    def refusal(*flags, session="hunt"):
        return server.quarry.error("join", session, *flags)

    impossible = ("session", "create", "--env", ENV, "--env-set")
    assert "4 to surround" in server.quarry.error(*impossible, "hunters=3")
    assert "room for at most 7" in server.quarry.error(
        *impossible, "size=3", "--env-set", "hunters=9"
    )
    create(server, "--env-set", "seat_views=hunter_1=offsets", *scripts("hunter_3"))
    holder = join(server, "hunter_0", "--out", "held")
    wait_until(lambda: connected(server) == 1)
    assert "hunter_0 is taken" in refusal("--seat", "hunter_0")
    assert 'unknown seat "hunter_9"' in refusal("--seat", "hunter_9")
    assert "surround plays it" in refusal("--seat", "hunter_3")
    assert 'did you mean "qsom"' in refusal("--seat", "hunter_1", "--learner", "qsum")
    assert "gamma" in refusal("--seat", "hunter_1", "--set", "gamma=2")
    assert "nowhere" in refusal("--seat", "hunter_1", session="nowhere")
    leave(holder)
    resume = ("--resume", "held", "--seat")
    assert "is the view the same" in refusal(*resume, "hunter_1")
    assert "holds qsom" in refusal(*resume, "hunter_0", "--learner", "qcon")
    assert "gamma=0.1" in refusal(*resume, "hunter_0", "--set", "gamma=0.1")
    assert not list(tmp_path.glob("runs/*"))


def test_render_draws_the_board(server):
    create(server, "--paused", *scripts(*HUNTERS))
    scene = server.rpc.DrawSession(pb.DrawSessionRequest(name="hunt"))
    *rows, caption = server.quarry("watch", "hunt", "--render", "--limit", 1).stdout.splitlines()
    board = [row.split() for row in rows]
    assert [len(row) for row in board] == [7] * 7
    for shape in scene.shapes:
        assert board[6 - int(shape.points[1])][int(shape.points[0])] == shape.glyph
    assert sorted(cell for row in board for cell in row if cell != ".") == list("0123@")
    assert caption.startswith("paused")


@pytest.mark.parametrize(
    "flags", [["MountainCar-v0"], ["CartPole-v1"], [ENV, "--env-set", "size=300"]]
)
def test_render_fits_any_scene_and_ends_with_the_session(server, flags):
    made = ("--name", "run", "--learner", "random", "--steps", 50, "--env", *flags)
    server.quarry("session", "create", *made)
    last = server.quarry("watch", "run", "--render").stdout.splitlines()[-41:]
    assert last[-1].startswith("finished")
    assert max(map(len, last)) <= 80
    glyphs = {
        shape.glyph for shape in server.rpc.DrawSession(pb.DrawSessionRequest(name="run")).shapes
    }
    assert len(glyphs & set("".join(last[:-1]))) >= 2


def test_the_demonstration_shows_a_team_learning(repository):
    command = [repository / "scripts/hunt", "--env-set", "size=7"]
    env = os.environ | {"HUNT_STEPS": "2500"}
    lines = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout
    scores = [line for line in lines.splitlines() if " steps: " in line]
    rates = [float(line.split("success ")[1].split("%")[0]) for line in scores]
    assert rates[0] < 20 and rates[-1] >= 80
    assert "@" in lines


def test_qsom_also_learns_alone(quarry):
    task = ["--env=CartPole-v1", "--learner=qsom", "--steps=30000"]
    assert quarry.json("train", *task, "--until-solved")["solved_at_step"] is not None
