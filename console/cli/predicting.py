"""Subcommands that train and score predictors."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from console.cli.terminal import print_tables, progress, warn
from console.core.errors import InputError

if TYPE_CHECKING:
    from console.files.motion_settings import MotionFormat
    from console.link.settings import TraceFormat

_FOR_TRACES = {  # The options that go with --delays, and their keys in LinkSettings.
    "columns": "trace_column",
    "units": "trace_units",
    "time_column": "trace_time_column",
    "time_units": "trace_time_units",
    "rate_hz": "trace_rate_hz",
}


_SCENARIO_KEY = re.compile(r"(?<= )(?P<section>master|link)\.(?P<name>[a-z_]+)(?![\w:])")


def _text(about: str) -> Any:
    return typer.Option(help=about, show_default=False)


Files = Annotated[list[Path], typer.Argument(metavar="FILES...", help="Motion files, or folders of them.")]


def _shared_options(
    columns: Annotated[
        str | None, _text("For x, y and z: headings, or numbers from 1. Three more give another hand.")
    ] = None,
    units: Annotated[str | None, _text("m, cm, mm, um or in.")] = None,
    time_column: Annotated[str | None, _text("A heading, or a number from 1.")] = None,
    time_units: Annotated[str | None, _text("s, ms, us or ns.")] = None,
    rate_hz: Annotated[float | None, _text("Replaces the time column.")] = None,
    variable: Annotated[
        str | None, _text("The array or topic, such as trials.pos, observation.state or /hand/pose.")
    ] = None,
    factor: Annotated[float | None, _text("Multiplies positions: a lever's length, for angles.")] = None,
    side: Annotated[str | None, _text("master or slave, of a recording or a JIGSAWS file.")] = None,
    keep_jumps: Annotated[bool, typer.Option("--keep-jumps", help="Leave in jumps that no hand could make.")] = False,
    path_columns: Annotated[str | None, _text("Where the task wanted the hand.")] = None,
    exogenous_columns: Annotated[str | None, _text("Inputs for sarima and varma.")] = None,
    split: Annotated[str | None, _text("Hold out by person (the default) or by file.")] = None,
    person_pattern: Annotated[str | None, _text("A regular expression that finds the person in a path.")] = None,
    effort: Annotated[float | None, _text("Scales the time spent training a network; 1 by default.")] = None,
    seed: Annotated[int | None, _text("Fixes the split, the training and the link.")] = None,
) -> None:
    """Declares the options that `train` and `evaluate` both have. It is never called."""


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's options from its signature, so they replace its `**shared` there."""
    *own, _ = signature(command).parameters.values()
    command.__signature__ = Signature([*own, *signature(_shared_options).parameters.values()])  # type: ignore[attr-defined]
    return command


@_with_shared_options
def train(
    files: Files,
    output: Annotated[Path, typer.Option("-o", "--output", help="The weights to write, such as mine.safetensors.")],
    predictor: Annotated[str, typer.Option(help="Any that has weights.")] = "hybrid",
    **shared: Any,
) -> None:
    """Fit a predictor to motion files, and score it on a part held out."""
    from console.settings.forecasting import TrainSettings
    from console.workflows.forecasting.summary import headline, tables
    from console.workflows.forecasting.train import train

    with _in_options(), progress("Training") as show:
        settings = _section(TrainSettings, shared | {"predictor": predictor})
        figures = train(files, _form(shared), settings, output, show)
    _tell_of_files(figures, headline(figures))
    print_tables(headline(figures), tables(figures)[:1])
    print(f"{output}: weights for {predictor}")


@_with_shared_options
def evaluate(
    context: typer.Context,
    files: Files,
    predictors: Annotated[
        list[str] | None,
        typer.Option(
            "--predictor", metavar="NAME[=WEIGHTS]", help="Repeatable, or all. By default linear, kalman, hybrid."
        ),
    ] = None,
    link: Annotated[str | None, _text("One way: netem words, a preset's name, or a trace file.")] = None,
    horizons_ms: Annotated[str | None, _text("Such as 100,200.")] = None,
    use_path: Annotated[bool, typer.Option("--use-path", help="Give predictors the path columns.")] = False,
    train_first: Annotated[
        bool, typer.Option("--train-first", help="Train on three quarters; score the rest.")
    ] = False,
    paper: Annotated[bool, typer.Option("--paper", help="Repeat the Informer paper's comparison.")] = False,
    delays: Annotated[
        bool, typer.Option("--delays", help="FILES are delay traces: score the delay predictors.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    outputs: Annotated[
        list[Path] | None, typer.Option("-o", "--output", help="An .html or .json file; repeatable.")
    ] = None,
    **shared: Any,
) -> None:
    """Score predictors on motion files, through a link."""
    given = {key: value for key, value in context.params.items() if _was_given(value)}
    if delays and given.keys() - {"files", "delays", "as_json", "outputs", *_FOR_TRACES}:
        raise InputError("--delays goes only with --json, -o, --columns, --units and the options for times")
    from console.workflows.forecasting import summary

    if outputs:
        from console.workflows.forecasting import report  # Its plots take a second to load.

        for output in outputs:
            report.check_target(output)
    with _in_options(delays), progress("Evaluating") as show:
        if delays:
            from console.workflows.forecasting.delays import HEADLINE, delay_tables, score_delays

            figures = score_delays(files, _trace_form(given), show)
            headline = HEADLINE
            tables = delay_tables(figures)
        else:
            from console.settings.forecasting import PAPER, EvaluateSettings
            from console.workflows.forecasting.evaluate import evaluate

            values = (PAPER | {"side": "slave"} | given) if paper else given
            figures = evaluate(files, _form(values), _section(EvaluateSettings, values), show)
            headline = summary.headline(figures)
            tables = summary.tables(figures)
    _tell_of_files(figures, "" if as_json else headline)
    if as_json:
        print(summary.as_json(figures))
    else:
        print_tables(headline, tables)
    for output in outputs or ():
        report.save(figures, output)


def _was_given(value: object) -> bool:
    """Zero is a value, although it equals False."""
    return value is not False and value not in (None, (), [])


def _tell_of_files(figures: dict[str, Any], headline: str) -> None:
    from console.workflows.forecasting.summary import file_notes

    for note in file_notes(figures):
        if note not in headline:
            warn(note)


def _trace_form(given: dict[str, Any]) -> "TraceFormat":
    from console.link.settings import LinkSettings

    values = {key: given.get(option) for option, key in _FOR_TRACES.items()}
    numbered = {key: int(value) for key, value in values.items() if isinstance(value, str) and value.isdecimal()}
    _, trace_format = _section(LinkSettings, values | numbered).trace_reading
    return trace_format


def _form(values: dict[str, Any]) -> "MotionFormat":
    from console.files.motion_settings import MotionFormat

    return _section(MotionFormat, values)


def _section(kind: Any, values: dict[str, Any]) -> Any:
    """The options are named as the settings are."""
    from console.core.fields import checked

    return checked(kind, {key: values[key] for key in kind.model_fields if values.get(key) is not None})


@contextmanager
def _in_options(of_traces: bool = False) -> Iterator[None]:
    """The readers' advice names scenario keys, which here are options."""
    options = {f"link.{key}": option for option, key in _FOR_TRACES.items()} if of_traces else {}

    def option(key: re.Match[str]) -> str:
        name = key["name"] if key["section"] == "master" else options.get(key[0])
        return f"--{name.replace('_', '-')}" if name else key[0]

    try:
        yield
    except InputError as error:
        raise InputError(_SCENARIO_KEY.sub(option, str(error))) from error
