"""Notice when a methodology's files change on disk."""

from pathlib import Path

from engine.spec.base import Spec
from engine.spec.methodology import Methodology

Stamps = dict[Path, tuple[int, int] | None]


def stamps_of(spec: Spec, config_file: Path | None) -> Stamps:
    """Each file's time and size. None for one that could be there, and is not."""
    return {path: _stamp(path) for path in (*_files_of(spec), *filter(None, [config_file]))}


def is_the_same(a: Methodology, b: Methodology) -> bool:
    """`repr` tells 1 from 1.0, and one order of criteria from another."""
    first, second = ((each.spec.documents, each.spec.templates, each.spec.released, each.values) for each in (a, b))
    return repr(first) == repr(second)


def _files_of(spec: Spec) -> list[Path]:
    if (source := spec.source) is None:
        return []
    names = [*(() if source.is_one_file else spec.files), *spec.row_files]
    schemas = (name for name in spec.documents if name.endswith(".json"))
    templates = (spec.template_folder / name for name in spec.templates if spec.template_folder)
    return [source.main, source.release_file(), *(source.folder / name for name in (*names, *schemas)), *templates]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
