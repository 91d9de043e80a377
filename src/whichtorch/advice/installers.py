"""Install commands that read the same in bash, zsh, PowerShell and cmd.

They are made of version numbers alone, which loading has validated. A dataset's `wheel_index_url` is never
used: whoever wrote the file would choose what gets installed.
"""

from __future__ import annotations

from whichtorch.advice.wheels import Wheel, patch_of
from whichtorch.platforms import AARCH64
from whichtorch.versions import cuda_tag

INSTALLERS = ("pip", "uv", "poetry")
SELF_TEST = """python -c "import torch; print(torch.ones(1, device='cuda') + 1)\""""

_INDEX = "https://download.pytorch.org/whl/"
_REINSTALL = {"pip": "--force-reinstall", "uv": "--reinstall-package torch"}


def install_command(wheel: Wheel, cuda: str, platform: str, installer: str, replacing: bool = False) -> str:
    """`replacing` says that another build of the same release may be installed."""
    tag = cuda_tag(cuda)
    if names_its_build(wheel, cuda, platform):
        requirement = f"torch=={wheel.version}+{tag}"
    else:
        requirement = f"torch=={wheel.version}" if patch_of(wheel.version) else f'"torch=={wheel.version}.*"'
    if installer == "poetry":
        if wheel.on_pypi:
            return f"poetry add {requirement}"
        # Two lines, because Windows PowerShell has no `&&` and cmd no `;`.
        return (
            f"poetry source add --priority=explicit pytorch-{tag} {_INDEX}{tag}\n"
            f"poetry add --source pytorch-{tag} {requirement}"
        )
    words = ["uv pip install" if installer == "uv" else "pip install", requirement]
    if not wheel.on_pypi:
        words += ["--index-url", _INDEX + tag]
    if replacing and not names_its_build(wheel, cuda, platform):
        words.append(_REINSTALL[installer])
    return " ".join(words)


def names_its_build(wheel: Wheel, cuda: str, platform: str) -> bool:
    """Whether the requirement can carry a +cu tag. Without one, any build of the version satisfies it."""
    published_untagged = wheel.on_pypi or (platform, cuda) == (AARCH64, "12.4")
    return bool(patch_of(wheel.version)) and not published_untagged


def reinstall_flag(installer: str) -> str | None:
    return _REINSTALL.get(installer)
