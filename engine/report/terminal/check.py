"""Print what a check found."""

from engine.operations.check import CheckReport
from engine.report.terminal.printing import say


def print_check(report: CheckReport) -> None:
    say(report.heading)
    for finding in report.findings:
        say(f"  {finding.status:4}  {finding.text}")
