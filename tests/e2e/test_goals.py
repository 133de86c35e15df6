"""Goals, rules and catalogues, as a user of the command or of Python meets them."""

import json

import gymnasium
import numpy as np
import pytest
import quarry_rl


@pytest.fixture
def checkpoint(quarry):
    arguments = "--env", "CartPole-v1", "--learner", "fuzzy-qmap", "--steps", 2000
    return quarry.json("train", *arguments, "--checks", "none")["checkpoint"]


def test_rules_lists_the_map_in_names_and_units(quarry, checkpoint, q, tmp_path):
    text = quarry("rules", checkpoint).stdout
    assert "angular_velocity (rad/s)" in text
    assert "These 20 hold" in text
    rules = quarry.json("rules", checkpoint)["rules"]
    shares = [rule["share"] for rule in rules]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    taken = q.load(tmp_path / checkpoint).predict(np.float32([rule["centre"] for rule in rules]))
    assert [rule["action_label"] for rule in rules] == [["left", "right"][a] for a in taken]


def test_the_list_that_is_read_is_the_one_that_runs(quarry, checkpoint, tmp_path):
    distilled = quarry.json("rules", checkpoint, "--words", "--max-rules", 6, "--out", "pole.rules")
    assert len(distilled["rules"]) <= 6
    assert distilled["score"]["mean_return"] >= 475
    saved = tmp_path / "pole.rules"
    assert saved.read_text() == distilled["text"]
    assert "--force" in quarry.error("rules", checkpoint, "--words", "--out", saved)

    saved.write_bytes(b"\xef\xbb\xbf" + distilled["text"].replace("\n", "\r\n").encode())
    assert quarry.json("rules", checkpoint, "--list", saved) == distilled
    exported = json.loads(quarry("export", checkpoint, "--list", saved, "--format", "json").stdout)
    assert [rule["words"] for rule in exported["rules"]] == distilled["rules"]

    saved.write_text("if angle is high then left;")
    assert quarry.json("rules", checkpoint, "--list", saved)["score"]["mean_return"] < 20
    saved.write_text("")
    assert 'expected "if"' in quarry.error("export", checkpoint, "--list", saved, "--format", "c")
    assert "fll, json, c" in quarry.error("export", checkpoint, "--format", "onnx")


def test_goal_explain_shows_shapes_peak_and_mistakes(quarry):
    explain = "goal", "explain", "--env", "CartPole-v1"
    text = quarry(*explain, "angle is near zero and position is near 1").stdout
    assert "gaussian(1, 0.6)" in text
    assert "Peak: degree 1 at angle 0 rad, position 1 m" in text
    assert "low, medium, high" in quarry(*explain).stdout
    message = quarry.error(*explain, "--goal", "angle is low and positon is high")
    assert 'line 1, column 18: unknown variable "positon"; did you mean "position"?' in message


def test_a_catalogue_gives_the_same_run_however_it_was_saved(quarry, tmp_path):
    rows = np.random.default_rng(0).integers(100, 9000, (60, 2)) / 4
    clean = "model,price,weight\n" + "".join(f"m{i},{a},{b}\n" for i, (a, b) in enumerate(rows))
    european = clean.replace(",", ";").replace(".", ",").upper().replace("\n", "\r\n\r\n")
    (tmp_path / "clean.csv").write_text(clean)
    (tmp_path / "saved.csv").write_bytes(("\ufeffBicycles;;\r\n" + european).encode())
    first, second = (
        quarry.json(
            *("train", "--env", "CatalogSearch-v0", "--env-set", f"catalog={name}"),
            *("--learner", "fuzzyq", "--steps", 20_000, "--checks", "none"),
            *("--goal", "price is low and weight is low"),
        )
        for name in ["clean.csv", "saved.csv"]
    )
    assert first["digest"] == second["digest"]
    assert first["eval"]["mean_degree"] > 0.5


def test_a_goal_on_the_clients_environment_asks_what_an_ending_means(q):
    env = gymnasium.make("CartPole-v1")
    spaces = env.observation_space, env.action_space
    goal = {"goal": "angle is near zero", "names": ["position", "speed", "angle", "spin"]}
    with pytest.raises(quarry_rl.QuarryError, match="is_success"):
        q.learner("fuzzy-qmap", *spaces, **goal).learn(env, 200)

    agent = q.learner("fuzzy-qmap", *spaces, **goal, goal_options={"termination": "failure"})
    agent.learn(env, 1500)
    assert agent.evaluate(env, 2).mean_return > 150
    assert agent.evaluate(env, 2, rules="if angle is high then `action 0`").mean_return < 20


def test_a_goal_steers_each_seat_of_a_game(q):
    assert "open_sides" in [each.name for each in q.explain_goal("PreyHunters-v0").variables]
    session = q.create_session("PreyHunters-v0", "q-learning", goal="open_sides is high", steps=50)
    session.wait()
    assert 0 < session.evaluate(2).mean_degree <= 1
