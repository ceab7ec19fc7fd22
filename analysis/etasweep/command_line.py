"""The commands. This is the only module that prints, and it alone knows exit statuses."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from .archive import read_study
from .conditions import split_names
from .errors import InputError
from .figures.draw import draw
from .figures.plan import Options
from .files import replace_file
from .report import contents, sweep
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
    for name in ("study", "x", "y", "title", "extrapolate", "exponent"):
        plot.add_argument(f"--{name}")
    for name in ("quantity", "lines", "panels", "log", "linear"):
        plot.add_argument(f"--{name}", action="extend", type=split_names, default=[])

    report = commands.add_parser("report", help="write the report", epilog="See 'etasweep report --help'.")
    report.set_defaults(run=_report)
    report.add_argument("-o", "--output", type=Path, default=Path("report.html"))
    report.add_argument("--program", help="the etasweep program; without it nothing is computed")
    report.add_argument("--threads")
    report.add_argument("--extra", action="extend", type=split_names, default=[])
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


def _run_jobs(arguments: argparse.Namespace, archive: Path, jobs: Sequence[str]) -> tuple[int, bool]:
    """The exit status of `etasweep run`, which reuses what the archive holds, and whether it ended."""
    if arguments.jobs is None:
        raise InputError("--program needs --jobs, the folder of the job files")
    files = {job: path for job in jobs if (path := sweep.job_file(arguments.jobs, job))}
    if not files:
        raise InputError(f"{arguments.jobs} has none of the report's job files, such as {jobs[0]}.yaml")
    if absent := [f"{job}.yaml" for job in jobs if job not in files]:
        _say(f"note: {arguments.jobs} lacks {', '.join(absent)}, so nothing is computed for them")
    threads = [f"--threads={arguments.threads}"] if arguments.threads is not None else []
    earlier = sweep.invocations(archive)
    status = sweep.run([arguments.program, "run", *map(str, files.values()), f"--output={archive}", *threads])
    if status < 0:
        _say(f"stopped by {signal.Signals(-status).name}; run the same command again to go on")
        return STOPPED, False
    # Where points have failed there is still a report, which says what it lacks.
    partly = status == FAILED and sweep.ended_with_failed_points(archive, list(files), earlier)
    return status, status == DONE or partly


def _report(arguments: argparse.Namespace) -> int:
    output = arguments.output
    archive = arguments.archive or output.parent / f"{output.stem}.h5"
    _check_output(output, [".html", ".htm"], archive)
    sections = contents.chosen(contents.SECTIONS, arguments.extra)
    status, ended = (
        _run_jobs(arguments, archive, contents.jobs(sections)) if arguments.program else (DONE, True)
    )
    if not ended:
        return status
    left_out = [name for name in contents.extras(contents.SECTIONS) if name not in contents.extras(sections)]
    page = Page(sections, Results(archive), arguments.figures, left_out)
    if arguments.figures:
        arguments.figures.mkdir(parents=True, exist_ok=True)
    replace_file(output, page.html().encode(errors="replace"))
    _say("\n".join([*page.faults, f"wrote {output}; {tally(page.rulings)}"]))
    return FAILED if page.faults else status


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
        _say(f"etasweep {arguments.command}: stopped by SIGINT")
        return STOPPED
