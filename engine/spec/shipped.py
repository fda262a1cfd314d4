"""The specs, prompts and schemas that come with the engine."""

from pathlib import Path

from engine.files.reading import read_toml
from engine.spec.files import MAIN_FILE

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folders inside the package; a checkout has them beside it.
HOME = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
SHIPPED = HOME / "spec"
FILE_SCHEMAS = SHIPPED / "schemas"


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{MAIN_FILE}"))


def default_name(kind: str) -> str:
    """Return the name of the shipped spec of this kind that is used when none is given."""
    return str(read_toml(SHIPPED / "defaults.toml")[kind])


def shipped_ledger_names() -> list[str]:
    """Return the names of the shipped specs that read ledgers."""
    return [name for name in shipped_names() if (SHIPPED / name / "sources.toml").is_file()]
