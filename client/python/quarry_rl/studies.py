"""Learners side by side, over many seeds."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from quarry_rl import messages as pb
from quarry_rl._config import (
    Options,
    option_texts,
    player_message,
)
from quarry_rl._connection import Connection
from quarry_rl.checkpoints import FilePath, write_atomically
from quarry_rl.errors import InvalidArgumentError
from quarry_rl.plots import Plots
from quarry_rl.session import progress_bar

# A study's folder is laid out as `quarry compare` has it, so either can go on with it.
_STUDY_FILE = "study.json"
_RUNS_FILE = "runs.jsonl"


class Comparison:
    """A finished study. Printing it gives the table.

    `summary` has the estimates by label, `runs` every run, and `plots` the pictures and their data.
    """

    def __init__(self, runs: list[pb.StudyRun], report: pb.SummarizeStudyResponse) -> None:
        self.runs = sorted(runs, key=lambda run: run.index)
        self.summary = {arm.label: arm for arm in report.summary.arms}
        self.plots = Plots(report.plots, report.files["report.html"])
        self._report = report

    def __repr__(self) -> str:
        return self._report.table

    def _repr_html_(self) -> str:
        return self.plots._repr_html_()

    def save(self, folder: FilePath) -> Path:
        """Write report.html, summary.csv and runs.csv."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name in ("report.html", "summary.csv", "runs.csv"):
            (Path(folder) / name).write_bytes(self._report.files[name])
        return Path(folder)


def describe_study(
    config: pb.SessionConfig,
    learners: Sequence[str | pb.Player],
    seeds: int,
    steps: int,
    options: Options | None,
    vary: Mapping[str, Sequence[Any]] | None,
) -> pb.Study:
    # Defaults are spelt out as `quarry compare` spells them, so that the two studies are equal.
    config.copies, config.checks = 1, pb.CHECKS_QUICK
    players = map(player_message, [learners] if isinstance(learners, str) else learners)
    sweeps = [pb.Sweep(option=name, values=[text]) for name, text in option_texts(options).items()]
    for name, values in (vary or {}).items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InvalidArgumentError(f"vary[{name!r}] is {values!r}; give a list of values")
        spelt = option_texts({str(index): value for index, value in enumerate(values)})
        sweeps.append(pb.Sweep(option=name.removesuffix("_"), values=spelt.values()))
    return pb.Study(
        config=config,
        arms=[pb.Arm(label=each.name, config=pb.SessionConfig(learner=each)) for each in players],
        sweeps=sweeps,
        seeds=seeds,
        stages=[pb.Target(steps=steps)],
        evaluation=pb.EvaluationConfig(episodes=100),
    )


def run_study(
    connection: Connection,
    study: pb.Study,
    *,
    out: FilePath | None = None,
    progress: bool | None = None,
    on_ray: bool = False,
) -> Comparison:
    """Make the runs that `out` lacks. After a lost link, only those in progress are made again."""
    folder = None if out is None else Path(out)
    runs = _saved_runs(folder, study) if folder else []
    request = pb.RunStudyRequest(study=study, done=[run.index for run in runs])
    if on_ray:
        from quarry_rl._ray import fan_out

        responses = fan_out(connection, request)
    else:
        responses = connection.follow("RunStudy", request, pb.RunStudyResponse)
    with progress_bar(progress, "comparing", None) as bar:
        bar.unit, bar.unit_scale = "run", False
        for response in responses:
            if response.HasField("run"):
                runs.append(response.run)
                request.done.append(response.run.index)
            if folder:
                _keep(folder, study, runs, begun=response.HasField("run"))
            bar.total = response.total_runs
            bar.update(len(runs) - bar.n)
    summarize = pb.SummarizeStudyRequest(study=study, runs=runs)
    comparison = Comparison(
        runs, connection.call("SummarizeStudy", summarize, pb.SummarizeStudyResponse)
    )
    if folder:
        comparison.save(folder)
    return comparison


def _saved_runs(folder: Path, study: pb.Study) -> list[pb.StudyRun]:
    if not (folder.exists() and any(folder.iterdir())):
        return []
    held = pb.Study()
    if (folder / _STUDY_FILE).exists():
        json_format.Parse((folder / _STUDY_FILE).read_bytes(), held)
    held.seeds = max(held.seeds, study.seeds)
    if held != study:
        raise InvalidArgumentError(
            f"{folder} holds something other than this study; choose another"
        )
    # What follows the last line end was cut short.
    lines = (folder / _RUNS_FILE).read_bytes().split(b"\n")[:-1]
    return [json_format.Parse(line, pb.StudyRun()) for line in lines]


def _keep(folder: Path, study: pb.Study, runs: list[pb.StudyRun], *, begun: bool) -> None:
    """Add the last run to the folder or, at the beginning, write all that there is."""

    def line(message: pb.Study | pb.StudyRun) -> bytes:
        text = json_format.MessageToJson(message, preserving_proto_field_name=True, indent=None)
        return text.encode() + b"\n"

    if begun:
        with open(folder / _RUNS_FILE, "ab") as file:
            file.write(line(runs[-1]))
    else:
        write_atomically(folder / _RUNS_FILE, map(line, runs))
        write_atomically(folder / _STUDY_FILE, [line(study)])
