"""Notice when a methodology's files change on disk."""

from pathlib import Path

from engine.errors import ignore
from engine.operations.review.subjects import Subject
from engine.spec.base import Spec
from engine.spec.methodology import Methodology

_Stamps = dict[Path, tuple[int, int] | None]
"""A file's stamp is its time of modification and its size, or None if the file does not exist."""


class RulesWatcher:
    """Watches the spec's files and the config file of a review's subject."""

    def __init__(self, subject: Subject, methodology: Methodology) -> None:
        self._subject, self._spec = subject, methodology.spec
        self._stamps: _Stamps | None = self._present_stamps()

    def load_if_changed(self) -> Methodology | None:
        """Return the methodology if a file has changed since the last call, and otherwise None.

        Every call raises RubricateError for as long as the files have a fault.
        """
        if (stamps := self._present_stamps()) == self._stamps:
            return None
        self._stamps = None  # a fault may be in a file that we do not know of, so the next call reads them again
        methodology = self._subject.load_methodology(ignore)
        self._spec, self._stamps = methodology.spec, stamps
        return methodology

    def _present_stamps(self) -> _Stamps:
        """Return each watched file's time of modification and size, or None for one that is missing."""
        return {path: _stamp(path) for path in (*_files_of(self._spec), *filter(None, [self._subject.config_file]))}


def have_same_rules(a: Methodology, b: Methodology) -> bool:
    """Return whether two methodologies have the same documents, templates, release and settings.

    They are compared by `repr`, which tells 1 from 1.0, and one order of criteria from another.
    """
    first, second = ((each.spec.documents, each.spec.templates, each.spec.released, each.values) for each in (a, b))
    return repr(first) == repr(second)


def _files_of(spec: Spec) -> list[Path]:
    """Return the files that the spec is read from, or none if it is a result's copy of a spec."""
    if (source := spec.source) is None:
        return []
    names = [*(() if source.is_one_file else spec.files), *spec.named_files]
    schemas = (name for name in spec.documents if name.endswith(".json"))
    templates = (spec.template_folder / name for name in spec.templates if spec.template_folder)
    return [source.main, source.release_file(), *(source.folder / name for name in (*names, *schemas)), *templates]


def _stamp(path: Path) -> tuple[int, int] | None:
    """Return the file's time of modification and its size, or None if it cannot be found."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
