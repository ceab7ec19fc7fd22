"""The commands. This is the only module that prints, and it alone knows exit statuses."""

import argparse
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .archive import read_study
from .conditions import split_names
from .errors import InputError
from .figures.draw import draw
from .figures.plan import Options
from .files import replace_file
from .report.contents import JOBS, SECTIONS
from .report.page import Page, tally
from .report.results import Results

DONE, FAILED, BAD_INPUT, STOPPED = 0, 1, 2, 75


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m etasweep", allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", required=True)

    plot = commands.add_parser("plot", help="draw a study", epilog="See 'etasweep plot --help'.")
    plot.set_defaults(run=_plot)
    plot.add_argument("archive")
    plot.add_argument("-o", "--output", type=Path)
    plot.add_argument("--where", action="append", default=[])
    plot.add_argument("--dpi", default="150")
    for name in ("study", "x", "y", "title"):
        plot.add_argument(f"--{name}")
    for name in ("quantity", "lines", "panels", "log", "linear"):
        plot.add_argument(f"--{name}", action="extend", type=split_names, default=[])

    report = commands.add_parser("report", help="write the report", epilog="See 'etasweep report --help'.")
    report.set_defaults(run=_report)
    report.add_argument("-o", "--output", type=Path, default=Path("report.html"))
    report.add_argument("--program", help="the etasweep program; without it nothing is computed")
    report.add_argument("--threads")
    for name in ("archive", "jobs", "figures"):
        report.add_argument(f"--{name}", type=Path)
    return parser


def _say(message: object) -> None:
    print(message, file=sys.stderr)


def _check_output(output: Path, suffixes: Sequence[str], archive: Path) -> None:
    if output.suffix.lower() not in suffixes:
        raise InputError(f"the output is '{output}', but its name must end in one of {', '.join(suffixes)}")
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: there is no folder {output.parent}")
    if output.resolve() == archive.resolve():
        raise InputError(f"the output {output} would replace the archive")


def _plot(arguments: argparse.Namespace) -> int:
    if not (arguments.dpi.isdecimal() and 20 <= int(arguments.dpi) <= 1200):
        raise InputError(f"--dpi is '{arguments.dpi}', but must be a whole number from 20 to 1200")
    study = read_study(arguments.archive, arguments.study, runs=False)
    output = arguments.output or Path(f"{study.name}.png")
    _check_output(output, [".png", ".pdf", ".svg"], Path(arguments.archive))
    canvas = draw(study, Options(**{name: getattr(arguments, name) for name in Options.__dataclass_fields__}))
    replace_file(output, canvas.render(output.suffix.lower()[1:], int(arguments.dpi)))
    _say("; ".join([f"wrote {output}", *canvas.notes]))
    return DONE


def _run_jobs(arguments: argparse.Namespace, archive: Path) -> int:
    """Returns the exit status of `etasweep run`, which reuses whatever the archive holds."""
    if arguments.jobs is None:
        raise InputError("--program needs --jobs, the folder of the job files")
    files = [str(arguments.jobs.absolute() / f"{job}.yaml") for job in JOBS]
    threads = [f"--threads={arguments.threads}"] if arguments.threads is not None else []
    with subprocess.Popen([arguments.program, "run", *files, f"--output={archive}", *threads]) as sweep:
        stops = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)
        handlers = {stop: signal.signal(stop, lambda *_: sweep.send_signal(signal.SIGUSR1)) for stop in stops}
        status = sweep.wait()
    for stop, handler in handlers.items():
        signal.signal(stop, handler)
    return status if status >= 0 else STOPPED


def _report(arguments: argparse.Namespace) -> int:
    output = arguments.output
    archive = arguments.archive or output.parent / f"{output.stem}.h5"
    _check_output(output, [".html", ".htm"], archive)
    status = _run_jobs(arguments, archive) if arguments.program else DONE
    # Where points have failed there is still a report, which says what it lacks.
    if status not in (DONE, FAILED) or (status == FAILED and not archive.exists()):
        return status
    page = Page(SECTIONS, Results(archive), arguments.jobs, arguments.figures)
    if arguments.figures:
        arguments.figures.mkdir(parents=True, exist_ok=True)
    replace_file(output, page.html().encode(errors="replace"))
    _say(f"wrote {output}; {tally(page.rulings)}")
    return status


def main(words: Sequence[str]) -> int:
    arguments = _parser().parse_args(words)
    try:
        return int(arguments.run(arguments))
    except InputError as error:
        _say(f"etasweep {arguments.command}: {error}")
        return BAD_INPUT
    except OSError as error:
        _say(f"etasweep {arguments.command}: {error}")
        return FAILED
    except KeyboardInterrupt:
        return STOPPED
