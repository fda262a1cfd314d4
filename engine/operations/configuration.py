"""Load a methodology with its config."""

from pathlib import Path

from engine.errors import Notice, ignore
from engine.spec.base import Spec
from engine.spec.config import Config, StrPath
from engine.spec.loading import load_spec
from engine.spec.shipped import default_name

_LOCAL_CONFIG = Path("config.toml")


def load_config(path: StrPath | None = None, *, spec: StrPath | None = None, notice: Notice = ignore) -> Config:
    """Load a methodology with the config file at `path`, if any.

    `spec` is a shipped name, a TOML file or a folder. None means the default rubric.
    """
    loaded = load_spec(default_name("rubric") if spec is None else spec)
    return config_type(loaded).from_file(loaded, path, notice)


def open_config(path: Path | None, name: str | None, notice: Notice, *, thorough: bool = False) -> Config:
    """Load a methodology as the commands do: with the config file at `path`, or else the one from `config_in_use`.

    A `thorough` load also reads the worked examples, as in `load_spec`.
    """
    loaded = load_spec(name or default_name("rubric"), thorough=thorough)
    return config_type(loaded).from_file(loaded, config_in_use(path, name), notice)


def config_in_use(path: Path | None, name: str | None) -> Path | None:
    """Return the config file that was given or, for the default methodology, ./config.toml if that exists."""
    is_local = path is None and name in (None, default_name("rubric")) and _LOCAL_CONFIG.is_file()
    return _LOCAL_CONFIG if is_local else path


def config_type(spec: Spec) -> type[Config]:
    """Return `LedgerMethodology` or `Methodology`, by the spec's kind. Only the one that is needed is imported."""
    if spec.kind == "ledger":
        from engine.monitor.methodology import LedgerMethodology

        return LedgerMethodology
    from engine.spec.methodology import Methodology

    return Methodology
