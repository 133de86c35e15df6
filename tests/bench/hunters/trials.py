"""Runs training trials in one long-lived process. See trial.cc for what a trial's line holds."""

import json
import subprocess
from typing import Any


class Trials:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            ["hunters_bench"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, setting: str, seed: int, score_at: list[int], **more: int) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        words = [setting, f"seed={seed}", *(f"score_at={steps}" for steps in score_at)]
        print(*words, *(f"{k}={v}" for k, v in more.items()), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise SystemExit(1)
        result: dict[str, Any] = json.loads(answer)
        return result
