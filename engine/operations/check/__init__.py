"""Is a methodology sound?"""

from pathlib import Path

from msgspec import Struct

from engine.errors import Notice, RubricateError, suggest
from engine.monitor.methodology import LedgerMethodology
from engine.operations.check.ledger import check_ledger
from engine.operations.check.rubric import check_rubric
from engine.operations.configuration import open_config
from engine.proofs.findings import Finding, FindingStatus, failed, passed
from engine.spec.config import Config
from engine.spec.methodology import Methodology
from engine.spec.prompts import instructions


class CheckReport(Struct, frozen=True):
    heading: str
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        return all(finding.status is FindingStatus.OK for finding in self.findings)


def check_files(config_file: Path | None, spec: str | None, notice: Notice) -> CheckReport:
    try:
        config = open_config(config_file, spec, notice, thorough=True)
        return CheckReport(
            f"{config.spec.label} {config.spec.about.full_version}, {config.shown_profile} profile", check(config)
        )
    except RubricateError as error:
        untried = "the templates, examples and proofs were not tried. They need the above put right."
        return CheckReport(spec or str(config_file), [failed(text) for text in (*error.problems, untried)])


def check(config: Config) -> list[Finding]:
    findings = [passed("the files fit their schemas, and every name is known")]
    try:
        if isinstance(config, LedgerMethodology):
            findings.extend(check_ledger(config))
        else:
            findings.extend(check_rubric(Methodology.require(config)))
    except RubricateError as error:
        findings += [failed(problem) for problem in error.problems]
    return findings


def prompt_of(config: Config, stage_name: str) -> str:
    methodology = Methodology.require(config)
    stages = {stage.name: stage for stage in methodology.spec.stages}
    if stage_name not in stages:
        raise RubricateError(f"there is no stage '{stage_name}'. {suggest(stage_name, stages)}")
    return instructions(methodology.spec, stages[stage_name], methodology.slots_of(stage_name)[0])
