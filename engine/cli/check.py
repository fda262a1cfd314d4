"""The `check` command."""

from typing import Annotated

import typer

from engine.cli.common import ConfigOption, SpecOption, reported_errors
from engine.errors import RubricateError
from engine.report.terminal.printing import notice, say


def check(
    spec: SpecOption = None,
    config_file: ConfigOption = None,
    show_prompt: Annotated[
        str | None, typer.Option(metavar="STAGE", help="Print a stage's instructions, and do no more.")
    ] = None,
) -> None:
    """Prove that a methodology is sound. With no options, checks every shipped one. Exits 1 unless all is proved."""
    from engine.operations.check import check_report, failed_load_report, prompt_of
    from engine.operations.configuration import open_config
    from engine.spec.shipped import shipped_names

    if show_prompt:
        with reported_errors():
            say(prompt_of(open_config(config_file, spec, notice), show_prompt))
        return
    all_passed = True
    for name in [spec] if spec or config_file else shipped_names():
        try:
            report = check_report(open_config(config_file, name, notice, thorough=True))
        except RubricateError as error:
            report = failed_load_report(name or str(config_file), error)
        say(report.heading)
        for finding in report.findings:
            say(f"  {finding.status:4}  {finding.text}")
        all_passed &= report.passed
    raise typer.Exit(0 if all_passed else 1)
