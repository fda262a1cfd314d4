"""The options that a user can set, for messages that must point to one, and the defaults that the fronts share."""

from enum import Enum, auto
from pathlib import Path

DEFAULT_STORE = Path(".rubricate/replies.sqlite")
LEARN_TOKENS = 4000
REPORT_SUFFIXES = (".html", ".htm", ".csv", ".md", ".parquet")


class Option(Enum):
    """An option that a message can name, as in `f"Choose another file with {Option.STORE}."`.

    Its `str` is the command-line flag, so the layers below the commands and the review never spell one themselves.
    """

    AGAINST = auto()
    ALLOW_UNFINISHED = auto()
    ALLOW_UNPROVED = auto()
    AUDIT = auto()
    BASE_URL = auto()
    BASELINE = auto()
    BASELINE_CONFIG = auto()
    BATCH = auto()
    BETTER = auto()
    BETWEEN = auto()
    BLIND = auto()
    BY = auto()
    CONFIG = auto()
    DATE = auto()
    DATE_ORDER = auto()
    DECLARED_RANDOM = auto()
    ENCODING = auto()
    FROM = auto()
    HIDE = auto()
    INDEX = auto()
    INPUT = auto()
    LEARN = auto()
    LEARN_TOKENS = auto()
    LEDGER_DIR = auto()
    LIMIT = auto()
    LOG = auto()
    MAP = auto()
    MAX_COST = auto()
    MEMBERS = auto()
    MODEL = auto()
    NO_STORE = auto()
    OF = auto()
    OFFLINE = auto()
    OUTPUT = auto()
    OVERWRITE = auto()
    PAIR_BY = auto()
    PROVIDER = auto()
    RATINGS = auto()
    REFERENCE = auto()
    REPEATS = auto()
    REQUIRE = auto()
    RERATE = auto()
    RERATE_CRITERION = auto()
    SAMPLE = auto()
    SHOW = auto()
    SINCE = auto()
    SITE = auto()
    SKIP_INVALID = auto()
    SPEC = auto()
    STORE = auto()
    VERIFY_BRIDGE = auto()
    WHERE = auto()
    WRITE = auto()

    def __str__(self) -> str:
        return "--" + self.name.lower().replace("_", "-")
