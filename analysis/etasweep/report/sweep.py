"""Has the program compute the report's jobs."""

import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..archive import provenance, read_study, studies
from ..errors import ArchiveError
from ..study import DONE


def job_file(folder: Path, job: str) -> Path | None:
    """The jobs that only extras need are in a folder of their own, out of reach of `run jobs/*.yaml`."""
    places = (folder / f"{job}.yaml", folder / "extra" / f"{job}.yaml")
    return next((place.absolute() for place in places if place.is_file()), None)


def run(command: Sequence[str]) -> int:
    """Passes on each signal that stops a sweep as it is, so that the sweep names the right one."""
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP)
    with subprocess.Popen(command) as sweep:
        handlers = {stop: signal.signal(stop, lambda number, _: sweep.send_signal(number)) for stop in stops}
        status = sweep.wait()
    for stop, handler in handlers.items():
        signal.signal(stop, handler)
    return status


def invocations(archive: Path) -> int:
    try:
        return len(provenance(archive))
    except ArchiveError:  # It is absent, or the sweep will say what is wrong with it.
        return 0


def ended_with_failed_points(archive: Path, jobs: Sequence[str], earlier_invocations: int) -> bool:
    """Tells that from the other ways in which a sweep fails, such as a lock or a full disk."""
    if invocations(archive) <= earlier_invocations or not set(jobs) <= set(studies(archive)):
        return False
    statuses = {
        int(each) for job in jobs for each in read_study(archive, job, runs=False).data["status"].values
    }
    return min(statuses) >= DONE and max(statuses) > DONE
