"""Everything that `check` tries on a loaded methodology."""

from engine.analysis.findings import Finding
from engine.analysis.ledger_check import check_ledger
from engine.analysis.rubric_check import check_rubric
from engine.config import Config
from engine.errors import RubricateError


def check(config: Config) -> list[Finding]:
    findings = [Finding(True, "the files fit their schemas, and every name is known")]
    try:
        findings.extend((check_rubric if config.spec.kind == "rubric" else check_ledger)(config))
    except RubricateError as error:
        findings += [Finding(False, problem) for problem in error.problems]
    return findings
