import json
from pathlib import Path

import pytest

from whichtorch import check

VERDICTS = {"works": {"runs", "runs-with-limits"}, "partly works": {"runs-with-limits"}, "fails": {"fails"}}


def carried_cases():
    _, header, *rows = [
        line.split("\t") for line in (Path(__file__).parent / "observed.tsv").read_text().splitlines()
    ]
    return [
        {key: None if cell == "-" else cell for key, cell in zip(header, row, strict=True)} for row in rows
    ]


def assert_as_observed(case, dataset):
    given = {key: case[key] for key in ("gpu", "torch", "cuda", "driver", "platform", "python")}
    result = check(**given, dataset=dataset).to_dict()
    assert result["verdict"] in VERDICTS[case["observed"]]
    assert result["causes"] == ([case["cause"]] if case["cause"] else [])
    assert result["gpus"][0]["compute_capability"] == case["compute_capability"]


@pytest.mark.parametrize("case", carried_cases(), ids="{0[gpu]} {0[torch]} {0[cuda]}".format)
def test_a_reported_outcome(case, dataset):
    assert_as_observed(case, dataset)


def test_the_shared_cases(shared, dataset):
    for case in json.loads((shared / "cases/observed.json").read_text()):
        assert_as_observed(case, dataset)
