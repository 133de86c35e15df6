"""Transitions written to a file from Python, and taught from it."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
import quarry_rl

NAMES = ["position", "velocity"]


def new_agent(q):
    env = gymnasium.make("MountainCar-v0")
    return q.learner("cmac", env.observation_space, env.action_space, names=NAMES)


def digest_after(q, path):
    pupil = new_agent(q)
    assert pupil.teach(path) == 450
    return pupil.session.checkpoint().digest


@pytest.fixture
def recorded(q, tmp_path):
    agent = new_agent(q)
    paths = tmp_path / "steps.csv", tmp_path / "steps.jsonl"
    with agent.session.recording(paths[0]), agent.session.recording(paths[1]):
        agent.learn(gymnasium.make("MountainCar-v0"), 450)
    return paths


def test_pandas_opens_both_formats_and_both_teach_the_same(q, recorded):
    tables = pd.read_csv(recorded[0]), pd.read_json(recorded[1], lines=True, precise_float=True)
    for table in tables:
        assert table["step"].tolist() == list(range(450))
        assert np.flatnonzero(table["truncated"]).tolist() == [199, 399]
        start, _ = gymnasium.make("MountainCar-v0").reset(seed=0)
        assert np.float32(table["obs_position"][0]) == start[0]
    untaught = new_agent(q).session.checkpoint().digest
    assert digest_after(q, recorded[0]) == digest_after(q, recorded[1]) != untaught


def test_a_file_that_went_through_a_spreadsheet_teaches_the_same(q, recorded, tmp_path):
    table = pd.read_csv(recorded[0]).replace({True: "TRUE", False: "FALSE"})
    text = table.rename(columns=str.upper).to_csv(
        sep=";", decimal=",", index=False, lineterminator="\r\n"
    )
    saved = tmp_path / "saved.csv"
    saved.write_bytes(f"Trial 3\r\n\r\n{text};;;\r\n".encode("utf-8-sig"))
    assert digest_after(q, saved) == digest_after(q, recorded[0])


def test_a_hosted_session_is_recorded_whole(q, tmp_path):
    session = q.create_session("CartPole-v1", "random", steps=5000, copies=10, paused=True)
    with session.recording(tmp_path / "steps.csv"):
        session.resume()
        session.wait()
    assert len(pd.read_csv(tmp_path / "steps.csv")) == 5000


def test_a_file_that_cannot_be_written_is_named_before_any_step(q, tmp_path):
    session = new_agent(q).session
    with pytest.raises(quarry_rl.InvalidArgumentError, match=r"\.csv or \.jsonl"):
        session.recording(tmp_path / "steps.xlsx").__enter__()
    with pytest.raises(FileNotFoundError):
        session.recording(tmp_path / "missing/steps.csv").__enter__()
