"""Sweeps that run beside a test."""

import time
from contextlib import contextmanager

from support.sweeps import runs_done, wait_for


@contextmanager
def started(etasweep, *arguments, **options):
    """A process whose standard error so far is `process.log()`, and that is killed if it is left running."""
    path = etasweep.folder / f"{time.monotonic_ns()}.log"
    with path.open("w") as log, etasweep.start(*arguments, stderr=log, **options) as process:
        process.log = path.read_text
        try:
            yield process
        finally:
            process.terminate() if options.get("ranks") else process.kill()


def wait_for_words(process, words):
    wait_for(lambda: words in process.log() or process.poll() is not None)
    assert words in process.log(), process.log()


def wait_for_more_runs(etasweep, archive="long.h5"):
    before = runs_done(etasweep, archive)
    wait_for(lambda: runs_done(etasweep, archive) > before)
