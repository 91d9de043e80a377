import pickle

import pytest

from whichtorch.advice.machine import Gpu, Torch


def test_it_behaves_as_a_named_tuple():
    torch = Torch("2.7", installed=True)
    assert torch == ("2.7", None, None, None, None, frozenset(), False, True)
    assert torch._replace(cuda="12.8").label == "torch 2.7 with CUDA 12.8"
    assert repr(torch).startswith("Torch(version='2.7', cuda=None, ")
    assert pickle.loads(pickle.dumps(torch)).installed
    with pytest.raises(AttributeError):
        torch.version = "2.8"


@pytest.mark.parametrize(("values", "named"), [(["a"], {}), (["a", (), 3], {}), (["a", ()], {"name": "b"})])
def test_wrong_fields_are_refused(values, named):
    with pytest.raises(TypeError, match="Gpu"):
        Gpu(*values, **named)
