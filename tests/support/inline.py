"""Run the real flows with a plain thread for each task, to spare the 15 s that a Prefect server costs."""

import logging
import threading
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext
from unittest.mock import patch

from whichtorch.flows.environment import configure_prefect


class _Task(Future):
    def wait(self):
        self.exception()


def _submit(_name, work, *args, **kwargs):
    task = _Task()

    def run():
        try:
            task.set_result(
                work(*(arg.result() if isinstance(arg, _Task) else arg for arg in args), **kwargs)
            )
        except BaseException as error:
            task.set_exception(error)

    threading.Thread(target=run).start()
    return task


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
