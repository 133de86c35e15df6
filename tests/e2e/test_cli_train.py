"""`quarry train`, `eval` and `inspect`, mostly with no standing server."""

import csv
import json
import os
import pty
import signal
from pathlib import Path

import pytest
from processes import wait_until

CAR = ("--env", "MountainCar-v0", "--learner", "cmac")
ENDLESS = ("--steps", 10**12, "--checks", "none")


def test_a_run_leaves_files_that_agree_with_what_it_printed(quarry):
    run = quarry.json("train", "--env", "MountainCar-v0", "--until-solved", "--steps", 50_000)
    assert run["solved_at_step"] == run["steps"] and type(run["steps"]) is int
    assert run["eval"]["episodes"] == 100 and run["eval"]["mean_return"] >= -110
    folder = Path(run["checkpoint"]).parent
    names = {path.name for path in folder.iterdir()}
    assert names == {"config.yaml", "checkpoint.quarry", "best.quarry", "curve.csv"}
    last = list(csv.DictReader((folder / "curve.csv").read_text().splitlines()))[-1]
    assert (int(last["steps"]), last["solved"]) == (run["steps"], "true")
    assert quarry.json("eval", folder) == run["eval"]
    assert quarry.json("eval", folder, "--episodes", 7, "--seed", 1)["episodes"] == 7
    assert quarry.json("eval", folder, "--env-set", "max_episode_steps=5")["mean_length"] == 5
    described = quarry.json("inspect", run["checkpoint"])
    assert (described["digest"], described["steps"]) == (run["digest"], run["steps"])


def test_a_resumed_run_and_a_rerun_config_match_an_unbroken_run(quarry):
    flags = (*CAR, "--seed", 3, "--set", "gamma=0.97", "--goal", "position is very high")
    whole = quarry.json("train", *flags, "--steps", 900)
    part = quarry.json("train", *flags, "--steps", 333)
    assert part["digest"] != whole["digest"] and part["solved_at_step"] is None
    resumed = quarry.json("train", "--resume", part["checkpoint"], "--steps", 900)
    again = quarry.json("train", Path(whole["folder"]) / "config.yaml")
    assert resumed["digest"] == again["digest"] == whole["digest"]
    assert "has 900 steps already" in quarry.error(
        "train", "--resume", whole["folder"], "--steps", 5
    )
    assert "--seed cannot go with" in quarry.error(
        "train", "--resume", whole["folder"], "--seed", 5
    )


def test_a_resumed_run_keeps_the_best_policy_of_the_first(quarry, tmp_path):
    quarry("train", *CAR, "--steps", 100, "--out", "first")
    quarry("train", "--resume", "first", "--steps", 101, "--out", "second")
    quarry("train", "--resume", "second/checkpoint.quarry", "--steps", 102, "--out", "third")
    best = (tmp_path / "first/best.quarry").read_bytes()
    assert (tmp_path / "third/best.quarry").read_bytes() == best


def test_a_private_server_does_not_wait_for_players_who_cannot_come(quarry, tmp_path):
    flags = ("--env", "PreyHunters-v0", "--learner", "chase", "--seat", "hunter_1=remote")
    assert "no client can join a private server" in quarry.error("train", *flags)
    assert not list(tmp_path.glob("runs/*"))


def test_a_private_server_starts_beside_a_standing_ones_settings(quarry, tmp_path):
    (deep := tmp_path / ("d" * 110)).mkdir()
    variables = {"TMPDIR": str(deep), "QUARRY_SECURE": "1", "QUARRY_TLS_CERT": "chain.pem"}
    assert quarry.json("train", *CAR, "--steps", 10, env=variables)["steps"] == 10


def test_help_is_also_a_word(quarry):
    assert quarry("help").stdout == quarry("--help").stdout
    assert "--paused" in quarry("help", "session", "create").stdout


def test_a_games_config_keeps_its_seats(quarry):
    run = quarry.json(
        *("train", "--env", "PreyHunters-v0", "--env-set", "size=7", "--learner", "modular-q"),
        *("--seat", "hunter_0=chase", "--seat-set", "hunter_2.gamma=0.3"),
        *("--seat-seed", "hunter_3=9", "--steps", 200, "--checks", "none"),
    )
    seats = quarry.json("inspect", run["folder"])["config"]["seats"]
    assert seats["hunter_0"]["name"] == "chase" and seats["hunter_3"]["seed"] == 9
    assert seats["hunter_2"]["options"]["gamma"] == "0.3" != seats["hunter_1"]["options"]["gamma"]
    assert quarry.json("train", Path(run["folder"]) / "config.yaml")["digest"] == run["digest"]


def test_a_file_option_is_read_beside_the_config_and_kept_with_the_run(quarry, tmp_path):
    (tmp_path / "shop").mkdir()
    rows = "".join(f"{100 + 37 * i % 50},{i % 9}\n" for i in range(40))
    (tmp_path / "shop/cars.csv").write_text("price,age\n" + rows)
    (tmp_path / "shop/run.yaml").write_text(
        "env: CatalogSearch-v0\nlearner: q-learning\nsteps: 100\ngoal: price is low\n"
        "env_options: {catalog: cars.csv}\n"
    )
    run = quarry.json("train", "shop/run.yaml")
    (tmp_path / "shop/cars.csv").unlink()
    assert quarry.json("train", Path(run["folder"]) / "config.yaml")["digest"] == run["digest"]
    assert "cannot read shop/cars.csv" in quarry.error("train", "shop/run.yaml")


def test_runs_never_share_a_folder(quarry, tmp_path):
    flags = ("train", *CAR, "--steps", 100, "--out", "out", "--json")
    processes = [quarry.spawn(*flags, "--seed", seed) for seed in range(3)]
    runs = [json.loads(process.communicate()[0]) for process in processes]
    assert str(tmp_path / "out") in {run["folder"] for run in runs}
    assert len({run["digest"] for run in runs}) == 3
    for run in runs:
        assert quarry.json("inspect", run["folder"])["digest"] == run["digest"]


def start_endless(quarry, **options):
    process = quarry.spawn("train", *CAR, *ENDLESS, "--out", "run", "--json", **options)
    while not process.stderr.readline().startswith("["):
        assert process.poll() is None
    return process


def assert_resumes_exactly(quarry, steps):
    resumed = quarry.json("train", "--resume", "run", "--steps", steps + 100)
    unbroken = quarry.json("train", *CAR, "--checks", "none", "--steps", steps + 100)
    assert resumed["digest"] == unbroken["digest"]


def test_ctrl_c_saves(quarry):
    process = start_endless(quarry, start_new_session=True)
    # A terminal signals the whole group.
    os.killpg(process.pid, signal.SIGINT)
    stdout, stderr = process.communicate()
    run = json.loads(stdout)
    assert process.returncode == 130 and run["interrupted"] and "--resume run" in stderr
    assert_resumes_exactly(quarry, run["steps"])


def test_a_killed_run_is_saved_by_its_server(quarry):
    process = start_endless(quarry)
    process.kill()
    steps = wait_until(lambda: quarry.json("inspect", "run")["steps"])
    assert_resumes_exactly(quarry, steps)


def test_a_terminal_gets_a_bar_with_the_return_and_the_time_left(quarry):
    ours, theirs = pty.openpty()
    process = quarry.spawn("train", *CAR, "--steps", 10**9, "--checks", "none", stderr=theirs)
    os.close(theirs)
    shown = b""
    while not (b" left" in shown and b"return -" in shown):
        shown += os.read(ours, 4096)
    process.terminate()
    assert "digest" in process.communicate()[0] and b"\r\x1b[K[" in shown
    os.close(ours)


CLEAN = "env: MountainCar-v0\nlearner: cmac\nsteps: 1000\noptions:\n  gamma: 0.9\n  tiles: 4\n"


def test_configs_as_people_save_them(server, tmp_path):
    forms = {
        "clean": CLEAN.encode(),
        "windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n\r\n").encode(),
        "utf-16": CLEAN.encode("utf-16"),
        "upper case": CLEAN.upper().encode(),
        "german": CLEAN.replace("0.9", "0,9").replace("1000", "1 000").encode(),
        "remarks": f"# My run\n---\n{CLEAN}goal:\nenv-options:\n".encode(),
        "json": b'{"env": "MountainCar-v0", "learner": "cmac", "steps": 1e3,'
        b' "options": {"gamma": 0.9, "tiles": 4}}',
    }
    flags = ("--steps", 1000, "--set", "gamma=0.9", "--set", "tiles=4")
    expected = server.quarry.json("session", "create", *CAR, *flags, "--paused")
    for form, content in forms.items():
        (tmp_path / "run.yaml").write_bytes(content)
        made = server.quarry.json("session", "create", "run.yaml", "--paused")
        assert (made["config"], made["target"]) == (expected["config"], expected["target"]), form
    changed = server.quarry.json("session", "create", "run.yaml", "--set", "tiles=5", "--paused")
    options = changed["config"]["learner"]["options"]
    assert (options["tiles"], options["gamma"]) == ("5", "0.9")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "stepz: 5\n", 'line 7: unknown key "stepz"; did you mean "steps"'),
        (CLEAN + "Steps: 5\n", 'line 7: "Steps" is given twice'),
        (CLEAN.replace("1000", "1.000"), 'line 3: steps: "1.000" could mean thousands'),
        (CLEAN.replace("1000", "-5"), 'line 3: steps: "-5" is not a whole number'),
        (CLEAN.replace("0.9", ""), 'line 5: "gamma" needs a plain value'),
        (CLEAN.replace("  ", ""), 'line 5: unknown key "gamma"'),
        ("My run\n" + CLEAN, "start a title or a note with #"),
        (CLEAN + "---\n" + CLEAN, "a second document"),
        ("env=MountainCar-v0\n", "expected lines of the form `key: value`"),
        ("", "the file is empty"),
        ("options: &a [*a]\n", "a list in a list"),
        ("options: " + "[" * 100_000, "this is not YAML"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=range(13),
)
def test_a_doubtful_config_is_refused_with_its_cause(quarry, tmp_path, content, message):
    (tmp_path / "run.yaml").write_text(content)
    assert message in quarry.error("train", "run.yaml")


def test_mistakes_name_the_cause_and_the_choices(server, tmp_path):
    mistakes = {
        ("--env", "MountainCar"): ('did you mean "MountainCar-v0"', "CartPole-v1"),
        (*CAR[:3], "cmak"): ('did you mean "cmac"', "fuzzy-qmap"),
        (*CAR, "--set", "gama=1"): ('did you mean "gamma"', "tilings"),
        (*CAR, "--set", "gamma=1.5"): ('"1.5"', "from 0 to 1"),
        (*CAR, "--set", "gamma=nan"): ('"nan"', "from 0 to 1"),
        (*CAR, "--set", "gamma"): ("KEY=VALUE",),
        (*CAR, "--env-set", "wind=3"): ('"wind"', "max_episode_steps"),
        (*CAR, "--steps", "0"): ("steps is 0",),
        (*CAR, "--seed", "-1"): ("--seed", "from 0"),
        (*CAR, "--stesp", "1"): ("did you mean --steps",),
        (*CAR, "--goal", "positon is high"): ('"position"',),
        (*CAR, "--gamma=0.9"): ("--set gamma=VALUE",),
        (*CAR, "--goal", "position", "is", "high"): ("in quotes",),
        ("MountainCar-v0",): ("taken for a config file",),
    }
    for flags, expected in mistakes.items():
        message = server.quarry.error("train", *flags)
        assert all(part in message for part in expected), message
    assert not list(tmp_path.glob("runs/*"))
    assert server.quarry.json("session", "list") == {"sessions": []}


def test_a_cut_or_foreign_checkpoint_is_refused(server, tmp_path):
    whole = Path(server.quarry.json("train", *CAR, "--steps", 100)["checkpoint"]).read_bytes()
    flipped = whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]
    files = {"cut": whole[: len(whole) // 2], "damaged": flipped, "not a": b"a,b\n" * 99}
    for cause, content in files.items():
        (tmp_path / "map.quarry").write_bytes(content)
        for command in (["eval"], ["inspect"], ["train", "--resume"], ["checkpoint", "upload"]):
            assert cause in server.quarry.error(*command, "map.quarry")
    assert "no file or folder gone.quarry" in server.quarry.error("eval", "gone.quarry")
    assert server.quarry.json("health")["serving"]
