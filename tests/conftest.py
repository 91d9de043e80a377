import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# `HYPOTHESIS_PROFILE=fuzz` runs the same properties for much longer, with new examples each time.
_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_COMMON)
settings.register_profile("fuzz", max_examples=5000, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("WHICHTORCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared():
    """Real upstream documents and the reference dataset, which are kept outside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "upstream").is_dir():
        pytest.skip("needs copies of real upstream documents in ../shared")
    return folder
