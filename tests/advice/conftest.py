import os
import subprocess
import sys

import pytest

from whichtorch import load
from whichtorch.advice.catalog import Catalog
from whichtorch.cli.main import main
from whichtorch.dataset.model import FILE_NAME
from whichtorch.dataset.reading import shipped_path


@pytest.fixture(scope="session")
def dataset_path(tmp_path_factory):
    """The dataset that the fixtures give. The shipped one is that, until a live refresh replaces it."""
    if load(shipped_path()).origin == "fixtures":
        return shipped_path()
    folder = tmp_path_factory.mktemp("offline")
    command = [sys.executable, "-m", "whichtorch", "refresh", "--offline", "--output", folder / "output"]
    subprocess.run(command, check=True, env={**os.environ, "WHICHTORCH_HOME": str(folder / "home")})
    return folder / "output" / FILE_NAME


@pytest.fixture(scope="session")
def dataset(dataset_path):
    return load(dataset_path)


@pytest.fixture(scope="session")
def catalog(dataset):
    return Catalog(dataset)


@pytest.fixture(autouse=True)
def on_linux(monkeypatch):
    """The platform that is assumed where none is named, whatever runs the tests."""
    monkeypatch.setattr("whichtorch.advice.question.host_platform", lambda: "linux-x86_64")
    monkeypatch.setattr("whichtorch.advice.question.host_is_wsl", lambda: False)


@pytest.fixture
def cli(capsys, dataset_path):
    """Run a command, and give its exit code, stdout and stderr."""

    def run(command, *arguments):
        code = main([command, "--dataset", str(dataset_path), *map(str, arguments)])
        return (code, *capsys.readouterr())

    return run
