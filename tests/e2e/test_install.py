"""Quarry as it is installed, away from the checkout."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

TRAIN = ["train", "--env=CartPole-v1", "--learner=q-learning", "--steps=500", "--seed=0", "--json"]


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def train_with(prefix, folder):
    """Only the installed programs are on PATH."""
    env = {"PATH": str(prefix / "bin"), "HOME": str(folder)}
    assert (
        run("quarry", "--version", env=env).split()[1]
        == run("quarryd", "--version", env=env).split()[1]
    )
    result = json.loads(run("quarry", *TRAIN, env=env, cwd=folder))
    assert result["steps"] == 500
    return result["digest"]


@pytest.fixture
def build(request):
    return Path(request.config.getoption("--bin-dir")).resolve().parent


def test_an_outside_project_builds_against_an_install_that_was_moved(
    build, repository, server, tmp_path
):
    run("cmake", "--install", build, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert not any(str(repository) in file.read_text() for file in prefix.rglob("*.cmake"))
    project = shutil.copytree(Path(__file__).with_name("outside_project"), tmp_path / "project")
    shutil.copy(repository / "client/examples/cpp/remote_seat.cc", project)
    run("cmake", "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run("cmake", "--build", "out", cwd=project)
    run(project / "out/remote_seat", server.address, "10")
    assert run(project / "out/learn").strip() == train_with(prefix, tmp_path)


def test_the_debian_package_trains(build, tmp_path):
    run(
        "cpack",
        "--config",
        build / "CPackConfig.cmake",
        "-B",
        tmp_path,
        "-D",
        "CPACK_COMPONENTS_ALL=programs",
    )
    (package,) = tmp_path.glob("quarry_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libssl" in depends
    assert "-dev" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    train_with(tmp_path / "root/usr", tmp_path)


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_a_clone_builds_installs_and_trains(repository, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--quiet", repository.as_uri(), clone)
    run(clone / "dev", "build")
    run("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    train_with(prefix, tmp_path)
