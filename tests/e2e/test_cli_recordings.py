"""Recorded transitions, out to files and back into a learner."""

import io
import itertools

import gymnasium
import numpy as np
import pandas as pd

CAR = ("--env", "MountainCar-v0", "--checks", "none")
_names = (f"session-{number}" for number in itertools.count())


def record(quarry, *flags, task=CAR, steps=450, out=()):
    name = next(_names)
    quarry("session", "create", *task, "--name", name, "--steps", steps, "--paused", *flags)
    return quarry("watch", name, "--transitions", "--resume", *out).stdout


def digest_after(quarry, file, *flags, task=CAR):
    name = next(_names)
    quarry("session", "create", *task, "--learner", "q-learning", "--name", name, "--paused")
    quarry("teach", name, file, *flags)
    return quarry.json("inspect", name)["digest"]


def test_pandas_opens_both_formats_and_they_hold_every_step(server):
    flags = ("--learner", "random", "--copies", 3)
    table = pd.read_csv(io.StringIO(record(server.quarry, *flags, steps=750)))
    lines = record(server.quarry, *flags, steps=750, out=["--json"])
    same = pd.read_json(io.StringIO(lines), lines=True, precise_float=True)
    pd.testing.assert_frame_equal(table.drop(columns="verdict"), same.drop(columns="verdict"))
    assert list(zip(table.step, table["copy"], strict=True)) == list(np.ndindex(250, 3))
    assert table.truncated.dtype == bool and list(table.step[table.truncated]) == [199] * 3

    real = gymnasium.make("MountainCar-v0")
    observation, _ = real.reset(seed=1)
    for row in table[table["copy"] == 1][:50].itertuples():
        np.testing.assert_allclose([row.obs_position, row.obs_velocity], observation, atol=1e-6)
        observation, reward, *_ = real.step(row.action_push)
        assert reward == row.reward


def test_a_trip_through_a_spreadsheet_teaches_the_same(server, tmp_path):
    quarry = server.quarry
    record(quarry, "--learner", "random", "--copies", 2, out=["--out", "steps.csv"])
    record(quarry, "--learner", "random", "--copies", 2, out=["--out", "steps.jsonl"])
    expected = digest_after(quarry, "steps.csv")
    assert digest_after(quarry, "steps.jsonl") == expected

    table = pd.read_csv(tmp_path / "steps.csv")
    german = table.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    german = german.replace("True", "WAHR").replace("False", "FALSCH")
    forms = {
        "german": ("\ufeffVersuch 3\r\n\r\n" + german).encode(),
        "unicode text": table.to_csv(sep="\t", index=False).encode("utf-16"),
        "sorted, with an index": table.sort_values("obs_velocity").to_csv().encode(),
        "json, keys reversed": table.iloc[:, ::-1]
        .to_json(orient="records", lines=True, double_precision=15)
        .encode("utf-16"),
        "columns reversed": table.iloc[:, ::-1].to_csv(index=False).upper().encode(),
    }
    for form, content in forms.items():
        (tmp_path / "saved.csv").write_bytes(content)
        assert digest_after(quarry, "saved.csv") == expected, form
    table.loc[7, "reward"] = 5
    table.to_csv(tmp_path / "saved.csv")
    assert digest_after(quarry, "saved.csv") != expected


def test_a_game_is_recorded_with_its_masks_and_taught_seat_by_seat(server, tmp_path):
    game = ("--env", "PreyHunters-v0", "--env-set", "size=7", "--checks", "none")
    options = {"task": game, "steps": 60}
    record(server.quarry, "--learner", "surround", **options, out=["--out", "all.csv"])
    only = ["--out", "one.jsonl", "--seat", "hunter_2"]
    record(server.quarry, "--learner", "surround", **options, out=only)
    table = pd.read_csv(tmp_path / "all.csv")
    assert set(table.seat.value_counts()) == {60} and "success" in set(table.verdict)
    assert not table[table.seat == "hunter_2"].filter(like="mask_").all(axis=None)
    picked = digest_after(server.quarry, "all.csv", "--recorded-seat", "hunter_2", task=game)
    assert picked == digest_after(server.quarry, "one.jsonl", task=game)
    assert picked != digest_after(server.quarry, "all.csv", task=game)


def test_a_bad_row_is_named_and_nothing_is_taught(server, tmp_path):
    quarry = server.quarry
    quarry("session", "create", *CAR, "--learner", "cmac", "--name", "car", "--paused")
    before = quarry.json("inspect", "car")["digest"]
    header = (
        "obs_position,obs_velocity,action,reward,next_obs_position,next_obs_velocity,terminated\n"
    )
    good = "-0.5,0,2,-1,-0.49,0.01,0\n"
    files = {
        'line 3, column "action": "3" is not a whole number from 0 to 2': good.replace(
            ",2,", ",3,"
        ),
        'line 3, column "reward": "NaN" is not a finite number': good.replace("-1", "NaN"),
        'line 3, column "terminated": "maybe" is not true': good.replace(",0\n", ",maybe\n"),
    }
    files = {message: header + good + row + good for message, row in files.items()}
    files['no column "obs_velocity"'] = header.replace(",obs_velocity", ",speed") + good
    slip = "".join(f"{seat},{good}" for seat in ("agent", "agnet", "agent"))
    files['line 3, column "seat": "agnet" is not a seat with a row'] = f"seat,{header}{slip}"
    files["line 2 is not one whole JSON object"] = '{"reward": 1}\n{"rew'
    files['line 2 is not one whole JSON object: "[1]'] = '{"reward": 1}\n[1]'
    files['line 1: "obs" holds several values'] = '{"reward": 1, "obs": [1, 2]}'
    files['line 2: "reward" is there twice'] = '{"reward": 1}\n{"reward": 1, "reward": 2}'
    files["line 1 is not one whole JSON object"] = '[\n{"reward": 1, "seat": "a"}\n]'
    for message, content in files.items():
        (tmp_path / "bad.csv").write_text(content)
        assert message in quarry.error("teach", "car", "bad.csv")
    assert quarry.json("inspect", "car")["digest"] == before
    assert "File exists" in quarry.error("watch", "car", "--transitions", "--out", "bad.csv")
