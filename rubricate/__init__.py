"""Rate rows by a rubric, hold the ratings against people's, and sum them up.

The other examples go on from this one. People's codes stand in for a model here, so it needs no key:

>>> import pandas as pd
>>> import rubricate
>>> rubric = rubricate.load({
...     "title": "Help desk",
...     "criteria": {"tone": {"levels": ["Curt.", "Polite.", "Friendly."]}},
...     "calculation": {"score": "tone"},
... })
>>> frame = pd.DataFrame({
...     "reply": ["Sorry for the wait!", "Read the terms.", "It ships today.", "Happy to help!"],
...     "topic": ["delivery", "billing", "delivery", "billing"],
... }, index=[40, 10, 30, 20])
>>> codes = pd.DataFrame({"tone": [2, 0, 1, 2]}, index=frame.index)
>>> rated = rubric.rate(frame, ratings=codes, offline=True)
>>> frame.join(rated.to_pandas())[["reply", "tone", "status"]]
                  reply  tone    status
40  Sorry for the wait!     2  assessed
10      Read the terms.     0  assessed
30      It ships today.     1  assessed
20       Happy to help!     2  assessed
"""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.errors import RubricateError
from engine.version import __version__ as __version__

if TYPE_CHECKING:
    from rubricate._audits import Audit, Sample
    from rubricate._comparisons import GroupAgreement, PairAgreement, Validation
    from rubricate._findings import Check, Estimate
    from rubricate._frames import Records
    from rubricate._rated import Rated, open
    from rubricate._rating import RateOptions
    from rubricate._rows import Rating, Row
    from rubricate._rubric import Rubric, load
    from rubricate._tables import Table
    from rubricate._trials import Trial, TrialOptions

__all__ = [  # noqa: RUF022, since the API's page has them in this order
    "load",
    "open",
    "Rubric",
    "RateOptions",
    "Rated",
    "Row",
    "Rating",
    "Records",
    "Estimate",
    "Check",
    "Table",
    "Validation",
    "PairAgreement",
    "GroupAgreement",
    "TrialOptions",
    "Trial",
    "Sample",
    "Audit",
    "RubricateError",
]

_NAMES_BY_MODULE = {
    "_audits": ("Audit", "Sample"),
    "_comparisons": ("GroupAgreement", "PairAgreement", "Validation"),
    "_findings": ("Check", "Estimate"),
    "_frames": ("Records",),
    "_rated": ("Rated", "open"),
    "_rating": ("RateOptions",),
    "_rows": ("Rating", "Row"),
    "_rubric": ("Rubric", "load"),
    "_tables": ("Table",),
    "_trials": ("Trial", "TrialOptions"),
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        """Import the engine when a name is first used, so that `import rubricate` is quick."""
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"rubricate.{module}"), name)
        raise AttributeError(f"module 'rubricate' has no attribute {name!r}")
