"""Notice when a methodology's files change on disk."""

from pathlib import Path

from engine.errors import ignore
from engine.operations.review.subjects import Subject
from engine.spec.base import Spec
from engine.spec.methodology import Methodology

_Stamps = dict[Path, tuple[int, int] | None]
"""Each file's time and size. None for one that could be there, and is not."""


class RulesFiles:
    def __init__(self, subject: Subject, methodology: Methodology) -> None:
        self._subject, self._spec = subject, methodology.spec
        self._stamps: _Stamps | None = self._present_stamps()

    def changed_rules(self) -> Methodology | None:
        """None if no file has been touched. Raises RubricateError for as long as they have a fault."""
        if (stamps := self._present_stamps()) == self._stamps:
            return None
        self._stamps = None  # a fault may be in a file that we do not know of, so the next call reads them again
        methodology = self._subject.rules(ignore)
        self._spec, self._stamps = methodology.spec, stamps
        return methodology

    def _present_stamps(self) -> _Stamps:
        return {path: _stamp(path) for path in (*_files_of(self._spec), *filter(None, [self._subject.config_file]))}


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
