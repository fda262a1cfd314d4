"""Set up Jinja for the report's page, and for the review's screens, which share its filters and templates."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from engine.domain.answers import answer_text
from engine.errors import count
from engine.report.explanation.terms import brief_figure, figure
from engine.report.terminal.printing import number
from engine.report.wording.items import Naming, band_heading, other_doubts, sampled_by, value_label
from engine.scoring.labels import FORMATTERS, band_label
from engine.spec.methodology import Methodology

ASSETS = Path(__file__).parent / "assets"
STYLES = ("page.css", "evidence.css")


def page_environment(methodology: Methodology, *more_folders: Path) -> Environment:
    """Return a Jinja environment that escapes HTML, with the reports' filters and the methodology as globals.

    It looks for templates in `ASSETS`, and then in `more_folders`.
    """
    environment = Environment(
        loader=FileSystemLoader([ASSETS, *more_folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "figure": figure,
        "brief": brief_figure,
        "band": band_label,
        "answer": answer_text,
        "label": value_label,
        **FORMATTERS,
    }
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    scoring, naming = methodology.scoring, Naming(methodology.spec)
    environment.globals |= {
        "rubric": methodology.spec,
        "scoring": scoring,
        "clock": scoring.clock,
        "band_heading": band_heading(scoring),
        "count": count,
        "naming": naming,
        "other_doubts": lambda stability: other_doubts(stability, naming),
        "sampled_by": sampled_by,
    }
    return environment
