"""Compiles rltools_peer.cc against the headers in RLtools' wheel. No run is charged for this."""

import importlib.metadata
import subprocess
from pathlib import Path

FOLDER = Path("build/peers")
# A static program on OpenBLAS is five times as quick as one on RLtools' own matrix code.
FLAGS = ["-std=c++20", "-O3", "-march=native", "-ffast-math", "-static", "-w"]
BLAS = ["-DRL_TOOLS_BACKEND_ENABLE_OPENBLAS", "-lopenblas"]

# The zoo has PPO's settings for Pendulum alone. The other tasks take RLtools' default discount.
ZOO = {
    "WIDTH": 32,
    "ACTIVATION": "FAST_TANH",
    "COPIES": 8,
    "ROLLOUT": 128,
    "BATCH": 128,
    "EPOCHS": 1,
    "RATE": 0.001,
    "DISCOUNT": 0.99,
    "TRACE": 0.95,
    "NOISE": 2,
}
SMALL = {"WIDTH": 16, "ROLLOUT": 64, "BATCH": 64}
SAC = {"WIDTH": 32, "ACTIVATION": "RELU", "COPIES": 2, "BATCH": 64, "TRACKING": 0.1}
# "tuned" is the quickest of a random search for each task, on other seeds than the benchmark's.
SETTINGS = {
    "MountainCar": {"zoo": ZOO, "tuned": ZOO | {"RATE": 0.003, "TRACE": 0.8, "NOISE": 4}},
    "CartPole": {"zoo": ZOO, "tuned": ZOO | SMALL | {"RATE": 0.01, "DISCOUNT": 0.95, "TRACE": 0.8}},
    "Acrobot": {"zoo": ZOO, "tuned": ZOO | {"RATE": 0.01}},
    "Pendulum": {"zoo": ZOO | {"DISCOUNT": 0.9}, "tuned": SAC | {"RATE": 0.01, "DISCOUNT": 0.95}},
}


def build(task):
    """The task's programs, by the name of their settings."""
    name = task.split("-")[0]
    wheel = importlib.metadata.distribution("rltools")
    headers = wheel.locate_file("rltools/external/rl_tools/include")
    source = Path(__file__).with_name("rltools_peer.cc")
    FOLDER.mkdir(exist_ok=True)
    programs = {}
    for kind, settings in SETTINGS[name].items():
        programs[kind] = FOLDER / f"{name}-{kind}"
        macros = [f"-DPEER_{key}={value}" for key, value in (settings | {"TASK": name}).items()]
        command = ["c++", *FLAGS, f"-I{headers}", *macros, source, *BLAS, "-o", programs[kind]]
        subprocess.run(command, check=True)
    return programs
