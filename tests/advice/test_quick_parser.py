import argparse

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichtorch.cli import check, recommend
from whichtorch.cli.main import main
from whichtorch.cli.quick_parser import QuickParser

FLAGS = st.sampled_from(["--gpu", "--torch", "--cuda", "--from", "--installer", "--driver", "--dri", "-h"])
VALUES = st.sampled_from(["5090", "uv", "pip", "-", "", "a b", "-1", "--json", "--"])
LINES = st.lists(st.tuples(FLAGS, VALUES) | st.just(("--json",)) | st.tuples(FLAGS | VALUES), max_size=4)


def parsers(command):
    quick, full = QuickParser(), argparse.ArgumentParser()
    command.configure(quick)
    command.configure(full)
    return quick, full


@given(st.sampled_from([check, recommend]), LINES)
def test_it_agrees_with_argparse_or_steps_aside(command, groups):
    quick, full = parsers(command)
    arguments = [word for group in groups for word in group]
    found = quick.parse(arguments)
    assert found is None or vars(found) == vars(full.parse_args(arguments))


def test_it_reads_the_usual_command_line():
    quick, full = parsers(check)
    arguments = ["--gpu", "a", "--gpu", "b", "--from", "-", "--installer", "uv", "--json"]
    assert vars(quick.parse(arguments)) == vars(full.parse_args(arguments))


def test_the_rest_goes_to_argparse(cli, capsys):
    assert cli("check", "--gpu=5090", "--tor", "2.8")[0] == 0
    with pytest.raises(SystemExit, match="2"):
        main(["recommend", "--installer", "conda"])
    assert "invalid choice" in capsys.readouterr().err
