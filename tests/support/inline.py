"""Run the real flows with each task called in place, which spares the 15 s that a Prefect server costs."""

import logging
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext
from unittest.mock import patch

from whichtorch.flows.environment import configure_prefect


class Done(Future):
    def wait(self):
        pass


def _submit(_name, work, *args, **kwargs):
    future = Done()
    future.set_result(work(*(arg.result() if isinstance(arg, Done) else arg for arg in args), **kwargs))
    return future


@contextmanager
def without_prefect():
    configure_prefect()
    replacements = {
        "prefect.Flow.__call__": lambda self, **parameters: self.fn(**parameters),
        "whichtorch.flows.refresh.submit": _submit,
        "whichtorch.flows.verify.submit": _submit,
        "whichtorch.flows.steps.submit": _submit,
        "whichtorch.flows.steps.get_run_logger": lambda: logging.Logger("run", logging.CRITICAL),
        "whichtorch.flows.telling.create_markdown_artifact": lambda *_, **__: None,
        "whichtorch.cli.refresh.prefect_api": lambda **_: nullcontext(),
        "whichtorch.cli.verify.prefect_api": lambda **_: nullcontext(),
    }
    with ExitStack() as stack:
        for target, replacement in replacements.items():
            stack.enter_context(patch(target, replacement))
        yield
