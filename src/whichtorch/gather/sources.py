"""Where upstream keeps its documents, and which parser reads each build script."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from whichtorch.parsers import aarch64_ci_build_sh, build_cuda_sh, build_env_setup_py, cuda_bat
from whichtorch.parsers.arch_list import ArchList
from whichtorch.parsers.document import Document
from whichtorch.platforms import AARCH64, LINUX, WINDOWS
from whichtorch.versions import is_version, numeric

_GITHUB = "https://raw.githubusercontent.com/pytorch"
RELEASE_MD = f"{_GITHUB}/pytorch/main/RELEASE.md"
WHEEL_INDEX = "https://download.pytorch.org/whl/"
INDEX_LISTING = f"{WHEEL_INDEX}torch/"
CUDA_NOTES = "https://docs.nvidia.com/cuda/cuda-toolkit-release-notes/index.html"
CUDNN_FOLDER = "https://developer.download.nvidia.com/compute/cudnn/redist/"


@dataclass(frozen=True, order=True)
class Build:
    release: str
    cuda: str


@dataclass(frozen=True)
class Script:
    """A file that holds a platform's architecture list from release `since` on, until a later one does."""

    platform: str
    since: str
    repository: str
    path: str
    arch_list: Callable[[Document, str, str], ArchList | None]

    def url(self, build: Build) -> str:
        path = self.path.format(cuda=build.cuda.replace(".", ""))
        return f"{_GITHUB}/{self.repository}/release/{build.release}/{path}"


SCRIPTS = (
    Script(LINUX, "0.0", "builder", "manywheel/build_cuda.sh", build_cuda_sh.arch_list),
    Script(LINUX, "2.6", "pytorch", ".ci/manywheel/build_cuda.sh", build_cuda_sh.arch_list),
    Script(LINUX, "2.13", "pytorch", ".ci/manywheel/build_env_setup.py", build_env_setup_py.arch_list),
    Script(LINUX, "2.15", "pytorch", ".ci/wheel/linux/build_env_setup.py", build_env_setup_py.arch_list),
    Script(AARCH64, "2.6", "pytorch", ".ci/aarch64_linux/aarch64_ci_build.sh", aarch64_ci_build_sh.arch_list),
    Script(WINDOWS, "0.0", "builder", "windows/cuda{cuda}.bat", cuda_bat.arch_list),
    Script(WINDOWS, "2.6", "pytorch", ".ci/pytorch/windows/cuda{cuda}.bat", cuda_bat.arch_list),
    Script(WINDOWS, "2.11", "pytorch", ".ci/pytorch/windows/internal/cuda_config.bat", cuda_bat.arch_list),
    Script(
        WINDOWS, "2.14", "pytorch", ".ci/pytorch/windows/build_env_setup.py", build_env_setup_py.arch_list
    ),
    Script(WINDOWS, "2.15", "pytorch", ".ci/wheel/windows/build_env_setup.py", build_env_setup_py.arch_list),
)
# Before this release the x86_64 script would answer for aarch64 too, with the wrong list.
_AARCH64_SHARES_SCRIPT_SINCE = (2, 10)


def scripts_for(release: str, platform: str) -> list[Script]:
    """The expected script, then the others to try when it is absent, newest first: files move."""
    if platform == AARCH64 and numeric(release) >= _AARCH64_SHARES_SCRIPT_SINCE:
        platform = LINUX
    known = [script for script in reversed(SCRIPTS) if script.platform == platform]
    expected = next((script for script in known if numeric(script.since) <= numeric(release)), None)
    if expected is None:
        return []
    return [expected, *(s for s in known if s is not expected and s.repository == expected.repository)]


def branch_of(url: str) -> str | None:
    """The release whose branch a build script is on, or None for any other document."""
    return url.partition("/release/")[2].partition("/")[0] or None


def manifest_label(cudnn_version: str) -> str:
    """A manifest's name has three parts of the version's four."""
    return ".".join(cudnn_version.split(".")[:3])


def label_of_release(release: dict[str, Any]) -> str:
    """The label in the name of the manifest behind an entry of `cudnn_releases`."""
    named = str(release["url"]).rpartition("/redistrib_")[2].removesuffix(".json")
    return named if is_version(named) else manifest_label(release["version"])


def manifest_url(label: str) -> str:
    return f"{CUDNN_FOLDER}redistrib_{label}.json"


def is_upstream_document(url: str) -> bool:
    return url in (INDEX_LISTING, CUDA_NOTES) or url.startswith((f"{_GITHUB}/", CUDNN_FOLDER))
