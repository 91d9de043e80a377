"""The bundled build scripts, and the parser for each."""

from pathlib import Path

from whichtorch.parsers import aarch64_ci_build_sh, build_cuda_sh, build_env_setup_py, cuda_bat
from whichtorch.parsers.document import Document
from whichtorch.text import decode

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
PYTORCH = "https://raw.githubusercontent.com/pytorch/"
LIST = "TORCH_CUDA_ARCH_LIST"

PARSERS = {
    "build_cuda.sh": build_cuda_sh,
    "aarch64_ci_build.sh": aarch64_ci_build_sh,
    "build_env_setup.py": build_env_setup_py,
}


def fixture(url):
    """`url` is whole, or what follows github's `pytorch/`."""
    url = url if url.startswith("https://") else PYTORCH + url
    return Document(url, decode((FIXTURES / "upstream" / url.removeprefix("https://")).read_bytes(), url))


def arch_list(document, cuda, platform):
    return PARSERS.get(document.url.rpartition("/")[2], cuda_bat).arch_list(document, cuda, platform)


def value(document, cuda, platform):
    result = arch_list(document, cuda, platform)
    return result and result.value


def edited(document, old, new):
    assert old in document.text
    return Document(document.url, document.text.replace(old, new, 1))
