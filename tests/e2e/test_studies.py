"""`quarry compare`, `plot` and `reproduce`, and the same from Python."""

import html.parser
import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import quarry_rl
from processes import wait_until

POLE = ("--env", "CartPole-v1", "--learner", "fuzzy-qmap", "--learner", "random")
LAKE = ("--env", "FrozenLake-v1", "--learner", "q-learning", "--learner", "sarsa")


def runs_of(folder):
    return pd.read_csv(Path(folder) / "runs.csv").drop(columns="seconds")


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.specs, self.script, self.text = [], [], "", ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        tag, attributes = self.tags[-1] if self.tags else ("", {})
        if tag != "script":
            self.text += data
        elif attributes and data.strip():
            self.specs.append(json.loads(data))
        elif not attributes:
            self.script += data

    def draw(self):
        """Each plot as SVG, from the page's own script, run by Node."""
        program = f"""const document = {{querySelectorAll: () => [], createElement: () => null}};
            {self.script}
            const draw = (spec) => new vega.View(vega.parse(spec), {{renderer: "none"}}).toSVG();
            Promise.all({json.dumps(self.specs)}.map(draw))
                .then((all) => console.log(JSON.stringify(all)));"""
        done = subprocess.run(["node", "-"], input=program, capture_output=True, text=True)
        assert not done.stderr, done.stderr[-2000:]
        return json.loads(done.stdout)


def test_a_comparison_shows_every_run_and_is_the_same_on_any_threads(start_server):
    flags = ("compare", *POLE, "--seeds", 3, "--steps", 1500, "--eval-episodes", 10)
    one, three = (start_server("--threads", count).quarry for count in (1, 3))
    first, second = one.json(*flags), three.json(*flags)
    pd.testing.assert_frame_equal(runs_of(first["folder"]), runs_of(second["folder"]))
    learner, chance = first["arms"]
    assert {**learner, "seconds": 0} == {**second["arms"][0], "seconds": 0}
    assert (chance["runs"], chance["solved"]["runs"], chance["solved"]["lower_bound"]) == (
        3,
        0,
        True,
    )
    assert learner["stages"][0]["mean_return"]["low"] > chance["stages"][0]["mean_return"]["high"]
    assert "never" in one("compare", "--resume", first["folder"]).stdout

    alone = one.json("train", *POLE[:4], "--seed", 2, "--steps", 1500)
    row = runs_of(first["folder"]).iloc[2]
    assert (row.seed, row.digest) == (2, alone["digest"])


def test_an_interrupted_study_goes_on_to_the_same_result(server, tmp_path):
    flags = ("compare", *LAKE, "--seeds", 40, "--steps", 20_000, "--checks", "none")
    process = server.quarry.spawn(*flags, "--out", "study")
    log = tmp_path / "study/runs.jsonl"
    wait_until(lambda: log.exists() and log.read_text().count("\n"))
    process.send_signal(signal.SIGINT)
    process.communicate()
    kept = log.read_text().splitlines()
    log.write_text("\n".join(kept[:3]) + '\n{"index": 70, "lab')
    server.quarry(*flags, "--out", "study")
    assert set(kept[:3]) < set(log.read_text().splitlines())
    server.quarry(*flags, "--out", "whole")
    pd.testing.assert_frame_equal(runs_of(tmp_path / "study"), runs_of(tmp_path / "whole"))
    server.quarry("compare", "--resume", "study", "--seeds", 41)
    assert len(runs_of(tmp_path / "study")) == 82
    other = server.quarry.json("compare", *LAKE, "--steps", 10, "--out", "study")
    assert Path(other["folder"]).parent == tmp_path / "study"


def test_options_are_varied_for_the_learners_that_have_them(server, tmp_path):
    (tmp_path / "study.yaml").write_text(
        "env: MountainCar-v0\nlearners: [cmac, sarsa]\nseeds: 1\nsteps: 60\nchecks: none\n"
        "options: {sarsa: {gamma: 0.5}}\nvary: {tiles: [2, 3], env.max_episode_steps: [5, 9]}\n"
    )
    arms = server.quarry.json("compare", "study.yaml")["arms"]
    assert {arm["label"]: arm["stages"][0]["mean_return"]["iqm"] for arm in arms} == {
        f"{learner} max_episode_steps={limit}": -limit
        for learner in ("cmac tiles=2", "cmac tiles=3", "sarsa")
        for limit in (5, 9)
    }
    mistakes = {
        ("--vary", "lamda=0,1"): 'did you mean "lambda"',
        ("--set", "cmac.tiles=2"): 'unknown option "cmac.tiles"',
        ("--vary", "gamma=0.5,2"): 'gamma is "2"',
        ("--learner", "sarsa"): "in the study twice",
        ("--learner", "remote"): "a learner or a script in every seat",
        ("--seeds", 10**6): "5000 runs",
    }
    for flags, message in mistakes.items():
        assert message in server.quarry.error("compare", *LAKE, *flags)


def test_fql_swings_a_pendulum_up_with_its_defaults(q):
    result = q.compare("Pendulum-v1", ["fql"], seeds=6, steps=50_000)
    assert result.summary["fql"].stages[0].mean_return.iqm > -400


def test_names_stay_text(server):
    label = '+SUM(A1)</script><img src>"'
    arm = ("--arm", f"{label}.learner=sarsa")
    study = server.quarry.json("compare", *LAKE, *arm, "--seeds", 2, "--steps", 200)
    page = Page(study["report"])
    assert label in page.text and "img" not in dict(page.tags)
    assert all("&lt;/script&gt;" in svg for svg in page.draw())
    assert runs_of(study["folder"]).learner.iloc[-1] == "'" + label


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (
            (
                "--env",
                "MountainCar-v0",
                "--learner",
                "fuzzy-qmap-paper",
                "--goal",
                "position is high",
            ),
            {"curve", "goal-1", "policy", "value", "centre-values", "starts", "path", "centres"},
        ),
        (
            ("--env", "PreyHunters-v0", "--env-set", "size=7", "--learner", "qsom"),
            {"success", "lattice-actions", "lattice-values", "settling", "path"},
        ),
        (("--env", "Taxi-v3", "--learner", "q-learning"), {"policy", "value"}),
    ],
    ids=["car", "hunt", "taxi"],
)
def test_every_picture_draws_with_no_network(quarry, flags, expected):
    quarry("train", *flags, "--steps", 600, "--out", "run")
    drawn = quarry.json("plot", "run")
    assert expected <= set(drawn["plots"])
    page = Page(drawn["html"])
    assert not any("src" in attributes or "href" in attributes for _, attributes in page.tags)
    pictures = page.draw()
    assert len(pictures) == len(drawn["plots"])
    for svg in pictures:
        assert "role-axis-title" in svg and "role-legend-label" in svg
        assert "NaN" not in svg and "e+308" not in svg


def test_a_scripts_run_has_its_curve_and_a_path(quarry):
    quarry(
        "train", "--env", "PreyHunters-v0", "--learner", "surround", "--steps", 100, "--out", "run"
    )
    assert quarry.json("plot", "run")["plots"] == ["curve", "success", "path"]
    assert "a link under each picture" in quarry.error("plot", "run", "--out", "hunt.png")


def test_every_learner_can_be_plotted(q):
    for learner in q.learners():
        session = q.create_session("GoalGrid-v0", learner, steps=40)
        session.wait()
        assert len(session.plot()["policy"].tables["cells"]["label"]) > 1, learner


def test_python_gets_the_plots_as_arrays(q, tmp_path):
    session = q.create_session("CartPole-v1", "cmac", steps=500)
    session.wait()
    held = {"position": 0.5, "velocity": -1}
    plots = session.plot(x="angle", y="angular_velocity", at=held)
    cells = plots["policy"].tables["cells"]
    assert plots["policy"].x_title == "angle (rad)"
    agent = q.load(session.save(tmp_path / "pole.quarry"))
    states = np.float32([[0.5, -1, x, y] for x, y in zip(cells["x"], cells["y"], strict=True)])
    _, values = agent.values(states)
    np.testing.assert_allclose(plots["value"].tables["cells"]["value"], values.max(1), rtol=1e-5)
    assert "policy" in agent.session.plot()
    with pytest.raises(quarry_rl.InvalidArgumentError, match='did you mean "angle"'):
        session.plot(x="angel")


def test_python_and_the_command_share_a_study(q, server, tmp_path):
    learners = ["q-learning", "sarsa"]
    options = {"steps": 300, "vary": {"lambda": [0, 0.5]}, "out": tmp_path / "study"}
    comparison = q.compare("FrozenLake-v1", learners, seeds=2, **options)
    assert len(comparison.runs) == 8 and "sarsa lambda=0.5" in str(comparison)
    assert set(comparison.plots["curve"].tables["lines"]["series"]) == set(comparison.summary)
    server.quarry(
        "compare", *LAKE, "--steps", 300, "--vary", "lambda=0,0.5", "--seeds", 3, "--out", "study"
    )
    more = q.compare("FrozenLake-v1", learners, seeds=3, **options)
    assert len(more.runs) == 12 and more.runs[:8] == comparison.runs
    with pytest.raises(quarry_rl.InvalidArgumentError, match="something other than this study"):
        q.compare("FrozenLake-v1", "sarsa", **options)


@pytest.mark.parametrize(
    ("paper", "claim", "finding"),
    [
        ("fuzzy-qmap", "Values are higher nearer the goal", "holds"),
        ("qsom", "QSOM, as printed", "does not hold"),
        ("fuzzyq", "Q-learning never learns", "does not hold"),
    ],
)
def test_a_paper_is_set_beside_its_claims(quarry, paper, claim, finding):
    result = quarry.json("reproduce", paper, "--seeds", 1)
    assert [each["finding"] for each in result["claims"] if claim in each["claim"]] == [finding]
    assert not any("nan" in each["ours"].split() for each in result["claims"])
    page = Page(result["report"])
    assert claim in page.text and len(page.specs) > 5
