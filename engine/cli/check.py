from pathlib import Path
from typing import Annotated

import typer

from engine.cli.common import ConfigOption, SpecOption, open_config, reported_errors
from engine.errors import RubricateError, suggest
from engine.report.terminal import say


def check(
    spec: SpecOption = None,
    config_file: ConfigOption = None,
    show_prompt: Annotated[
        str | None, typer.Option(metavar="STAGE", help="Print a stage's instructions, and do no more.")
    ] = None,
) -> None:
    """Prove that a methodology is sound. With no options, checks every shipped one. Exits 1 on any failure."""
    from engine.spec.loading import shipped_names

    if show_prompt:
        with reported_errors():
            config = open_config(config_file, spec)
            stages = {stage.name: stage for stage in config.rubric.stages}
            if show_prompt not in stages:
                raise RubricateError(f"there is no stage '{show_prompt}'. {suggest(show_prompt, stages)}")
            say(config.prompt(stages[show_prompt]))
        return
    passed = [_check_one(config_file, name) for name in ([spec] if spec or config_file else shipped_names())]
    raise typer.Exit(0 if all(passed) else 1)


def _check_one(config_file: Path | None, spec: str | None) -> bool:
    from engine.analysis.check import check
    from engine.analysis.findings import Finding

    try:
        config = open_config(config_file, spec, thorough=True)
        heading = f"{config.spec.label} {config.spec.data['version']}, {config.profile} profile"
        findings = check(config)
    except RubricateError as error:
        heading, findings = spec or str(config_file), [Finding(False, problem) for problem in error.problems]
        findings.append(
            Finding(False, "the templates, examples and proofs were not tried. They need the above put right.")
        )
    say(heading)
    for finding in findings:
        say(f"  {'ok  ' if finding.passed else 'FAIL'}  {finding.text}")
    return all(finding.passed for finding in findings)
