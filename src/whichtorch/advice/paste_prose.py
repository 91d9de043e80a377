"""Free text, prompts and paths. What is found here counts only where no tool's output says otherwise."""

from __future__ import annotations

import re
from functools import lru_cache

from whichtorch.advice import gpu_names, spellings
from whichtorch.advice.clues import (
    HINTED,
    LINUX_SYSTEM,
    MENTIONED,
    WINDOWS_SYSTEM,
    WSL_SYSTEM,
    Clues,
    GpuClue,
    limit_gpu_names,
)
from whichtorch.advice.machine import Gpu, Torch
from whichtorch.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    _Value = TypeVar("_Value")

TORCH_VERSION = (
    r"\d\.\d\d?(?:\.\d\d?)?(?!\d|\.\d)(?:a0|rc\d+|\.dev\d+|\.post\d+)?"
    r"(?:(?: ?(?:\+|%2B) ?(?:cu\d+|cpu|xpu)\b|\+\w{1,40})(?:\.\w{1,20}){0,5})?"
)
_IS = r"(?: ?version)?(?: is)?[ :=|-]{0,3}v?"

_SERIES = r"(?:geforce|tesla|quadro|rtx|gtx|gt|nvs)[ _-]?"
_MODEL = r"(?:[a-z]{1,2}\d{1,4}|\d{3,4})[a-z]{0,2}"
_AFTER = r"(?:[ -]?(?:ti|super|ada|blackwell|laptop|mx|m|pro)\b|ti ?super\b|s\b){0,3}"
_GPU = re.compile(
    r"(?:(?<![\w./:#=-])|(?<=\b\dx)|(?<=\b\d\dx)|(?<=gpu[:=]))(?<!line )(?:nvidia[ _-]?)?(?:"
    rf"(?P<series>(?:{_SERIES}){{1,3}}(?:pro ?)?{_MODEL}{_AFTER}(?! series))"
    rf"|(?:{_SERIES}){{0,2}}titan(?: ?(?:xp|x|v|z|black|rtx)\b)?(?: \(?(?:pascal|maxwell)\b)?"
    r"|(?:jetson )?(?:agx )?(?:orin|thor|xavier)|jetson (?:nano|tx2|tk1)|dgx spark"
    rf"|(?:[1-5]0[3-9]0|16[3-6]0|9[5-8]0(?= ?ti|m)){_AFTER}(?! ?[kmg]i?b| ?[mg]hz| ?x ?\d{{3}}| series)"
    r"|(?:gh|gb|mx|[ahvlbktpm])\d{2,4}[a-z]?|[tl]4|(?<=nvidia )[al]2"
    r")(?:x\d\d?)?(?!\w|\.\d|/\D)",
    re.I,
)
_CAPABILITY = re.compile(r"\bsm_?\d{2,3}\b|\b(?:compute|cuda) capability:? \d\d?\.\d\b", re.I)
_TORCH = re.compile(rf"(?<![\w.-])(?:py)?torch(?:\.__version__)?{_IS}['\"]?({TORCH_VERSION})", re.I)
_BARE_TORCH = re.compile(r"(?<![\w.=-])[1-9]\.\d\d?\.\d ?\+ ?(?:cu\d{2,3}|cpu)\b", re.I)
_OTHER_PACKAGE = re.compile(r"(?:torch[\w-]+|vllm|flashinfer|mmcv)[ :|=]*(?:version[ :]*)?$", re.I)
_NIGHTLY = re.compile(r"whl/nightly|\d nightly|nightly (?:py)?torch", re.I)
_SMI_LEVEL = re.compile(
    r"(?:smi|driver (?:supports|reports))\b[a-z :\"'(]{0,30}?"
    r"(?<!torch )(?:cuda)?(?: version)?[ :]{1,3}(1\d\.\d)\b",
    re.I,
)
_TOOLKIT = re.compile(
    r"(?:toolkit|nvcc|runtime|system(?:'s)? cuda)\b[a-z :-]{0,20}\d+\.\d|cuda \d+\.\d toolkit", re.I
)
_CUDA_TAG = re.compile(r"(?:(?<![\w+-])|(?<=whl/))(cu\d{3}|(?<=whl/)cpu|cpu(?=[ -](?:only|build)))\b", re.I)
_CUDA = re.compile(rf"(?<![\w/\\-])(?:cuda{_IS}|torch (?:wants|needs|requires) )(1\d\.\d)(?!\d)", re.I)
_DRIVER = re.compile(
    rf"\bdrivers?{_IS}r?([3-9]\d\d(?:\.\d{{1,3}}){{0,2}}|\d\d\.0\.1\d\.\d{{4}})\b"
    r"|\b([3-9]\d\d(?:\.\d{1,3}){0,2})(?:\.x+)? drivers?\b(?![ :]{1,2}\d)"
    r"|(?<![\w.])(?:R([3-9]\d[05])\b|([4-9]\d\d)\.xx?\b|([4-9]\d\d\.\d{1,3}\.\d\d)(?![\w.]\d))",
    re.I,
)
# In a sentence these are drivers. In a log they could be anything.
_SENTENCE_LENGTH = 300
_LIKELY_DRIVER = re.compile(
    r"(?<![\w.$=])([4-6]\d\d\.\d\d)(?!\w|\.\d| ?(?:%|[kmg]i?b|m?s\b|w\b|it/))"
    r"|\bon ([4-6]\d[05])(?![\w.]\w| ?[mg]b)",
    re.I,
)
_PYTHON = re.compile(
    rf"(?<![\w/\\])(?:python|py){_IS}(3\.\d\d?(?:\.\d\d?)?t?)\b|\b(?:cp|py)(3\d\d?t?)\b", re.I
)
_PYTHON_PATH = re.compile(r"lib(?:64)?/python(3\.\d\d?t?)/|\\Python(3\d\d?)\\", re.I)
_SYSTEMS = (
    (r"\bwsl ?2?\b", WSL_SYSTEM, MENTIONED),
    (r"(?<!\\)\bwin(?:dows)?[ -]?1[01]\b|(?<!\\)\bwindows\b", WINDOWS_SYSTEM, MENTIONED),
    (
        r"(?<![/-])\b(?:linux|ubuntu|debian|fedora|centos|rhel|manjaro|pop!?_os|colab|kaggle)",
        LINUX_SYSTEM,
        MENTIONED,
    ),
    (r":/mnt/c/", WSL_SYSTEM, HINTED),
    (r"\b[a-z]:\\|\\site-packages\\|\[MSC v\.", WINDOWS_SYSTEM, HINTED),
    (r"/lib(?:64)?/python3|@[\w.-]{1,60}:[~/]", LINUX_SYSTEM, HINTED),
)
_ARM = re.compile(r"aarch64|\barm64\b|\bjetpack\b", re.I)


def read(text: str, clues: Clues) -> None:
    if not clues.gpus:
        _read_gpus(text, clues)
    for level in _SMI_LEVEL.findall(text):
        clues.add(clues.drivers, level, HINTED)
    drivers = _DRIVER.findall(text)
    if not drivers and not clues.drivers and len(text) < _SENTENCE_LENGTH:
        drivers = _LIKELY_DRIVER.findall(text)
    for groups in drivers:
        if driver := _valid(spellings.parse_driver, "".join(groups)):
            clues.add(clues.drivers, driver, MENTIONED)
    _read_torch(_TOOLKIT.sub("", _SMI_LEVEL.sub("", text)), clues)
    for pattern, strength in ((_PYTHON, MENTIONED), (_PYTHON_PATH, HINTED)):
        for groups in pattern.findall(text):
            clues.add(clues.pythons, spellings.parse_python("".join(groups)), strength)
    for mark, system, strength in _SYSTEMS:
        if re.search(mark, text, re.I):
            clues.add(clues.systems, system, strength)
    clues.is_arm |= bool(_ARM.search(text))


def torch_of(version: str) -> Torch | None:
    return _valid(spellings.parse_torch, version)


def names_a_gpu(text: str) -> bool:
    """Whether anything in it looks like a GPU's name."""
    return bool(_GPU.search(text))


@lru_cache(maxsize=1024)
def find_gpu(name: str) -> Gpu | None:
    try:
        return gpu_names.find(name)
    except gpu_names.UnknownGpu:
        return None


def _valid(parse: Callable[[str], _Value], text: str) -> _Value | None:
    try:
        return parse(text)
    except InputError:
        return None


def _read_gpus(text: str, clues: Clues) -> None:
    # After "RTX" or "Tesla" it is a GPU, even if an unknown one. A bare "A4" may be anything.
    names = {found[0]: bool(found["series"]) for found in _GPU.finditer(text)}
    limit_gpu_names(len(names))
    for name, is_surely_a_gpu in names.items():
        if is_surely_a_gpu or find_gpu(name):
            clues.add_gpu(GpuClue(name), MENTIONED)
    capabilities = {gpu_names.parse_capability(each) for each in _CAPABILITY.findall(text)}
    # Several would be a build's list.
    if len(capabilities) == 1 and not clues.architectures:
        clues.add_gpu(GpuClue("", capabilities.pop()), HINTED)


def _read_torch(text: str, clues: Clues) -> None:
    cudas = [cuda for tag in set(_CUDA_TAG.findall(text)) if (cuda := _valid(spellings.parse_cuda, tag))]
    # Beside a list of packages, "CUDA 12.4" is more likely the toolkit's or the driver's than the build's.
    if not cudas and not clues.torches:
        cudas = list(set(_CUDA.findall(text)))
    torches = list(filter(None, map(torch_of, dict.fromkeys(_TORCH.findall(text) or _bare_versions(text)))))
    if cudas and not torches and not clues.torches:
        torches = [Torch()]
    if _NIGHTLY.search(text):
        torches = [torch._replace(foreign=torch.foreign or "a nightly") for torch in torches]
    for torch in torches:
        # Two are enough to show that they disagree.
        for cuda in [torch.cuda] if torch.cuda or not cudas else sorted(cudas)[:2]:
            clues.add_torch(torch._replace(cuda=cuda), MENTIONED)


def _bare_versions(text: str) -> list[str]:
    """Versions such as 2.5.1+cu121 that no other package's name leads up to."""
    return [
        found[0]
        for found in _BARE_TORCH.finditer(text)
        if not _OTHER_PACKAGE.search(text[max(0, found.start() - 30) : found.start()])
    ]
