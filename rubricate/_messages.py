"""Put the engine's messages, which name the command line's flags, into the words of the Python API."""

import logging
import re
import shlex

from engine.options import Option
from engine.report.terminal.printing import printable

log = logging.getLogger("rubricate")

_SWITCHES = (
    Option.BATCH,
    Option.DECLARED_RANDOM,
    Option.MEMBERS,
    Option.OFFLINE,
    Option.OVERWRITE,
    Option.SKIP_INVALID,
)
_ARGUMENTS = {
    **{str(option): option.name.lower() for option in Option},
    **{str(option): f"{option.name.lower()}=True" for option in _SWITCHES},
    str(Option.FROM): "previous",
    str(Option.MAP): "columns",
    str(Option.RERATE_CRITERION): "rerate_criteria",
}
_PHRASES = {
    "`run --from RESULT --ratings`": "`rescore(ratings=…)`",
    "`run --from`": "`rate(previous=…)`",
    "`rescore --ratings`": "`rescore(ratings=…)`",
    "`rescore --spec`": "`rescore(spec=…)`",
    "`audit --sample`": "`audit(sample=…)`",
    "`audit --ratings --sample`": "`audit(ratings=…, sample=…)`",
    "`review --blind --audit`": "the command `rubricate review --blind --audit`",
    "`--rerate all`": '`rerate="all"`',
    "--offline --ratings FILE": "`offline=True` and `ratings`",
    "--output and --json have all": "`to_pandas()` has all",
    "--json gives": "`raters` and `pairs` give",
    "run the same command": "make the same call",
    "the same command": "the same call",
    "the command line": "the arguments",
}
# A user's value stands in quotes, and is matched only so that it is passed over.
_PIECE = re.compile(
    rf"{Option.MAP} (?P<map>(?:'[^']*'|\"'\")*'[^']*=[^']*'(?:\"'\"|'[^']*')*)"
    rf"|(?P<phrase>{'|'.join(map(re.escape, _PHRASES))})"
    r"|(?<![\w-])(?P<flag>--[a-z-]+)"
    r"|(?<!\w)'[^'\n]*'(?!\w)"
)


def in_python_words(message: str) -> str:
    """Return a message with arguments in place of flags, such as `max_cost` for --max-cost."""
    return _PIECE.sub(_reworded, message)


def _reworded(piece: re.Match[str]) -> str:
    if piece["map"]:
        field, _, template = shlex.split(piece["map"])[0].partition("=")
        return f"`columns={ {field: template} }`"
    if piece["flag"] in _ARGUMENTS:
        return f"`{_ARGUMENTS[piece['flag']]}`"
    return _PHRASES.get(piece["phrase"], piece[0])


def notice(message: str) -> None:
    """Log a note as a warning, which Python prints unless logging has been set up otherwise."""
    log.warning("Note: %s", printable(in_python_words(message)))
