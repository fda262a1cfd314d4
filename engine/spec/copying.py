"""Copy a methodology to a folder that stands alone."""

import os
import re
from pathlib import Path

from engine.errors import RubricateError
from engine.files.reading import read_text
from engine.files.writing import write_new
from engine.spec.base import Spec
from engine.spec.loading import FILE_SCHEMAS

_EDITOR_FOLDER = "editor"
_SCHEMA_DIRECTIVE = re.compile(r"^#:schema \S*/", re.MULTILINE)


def copy_spec(spec: Spec, target: Path) -> None:
    assert spec.folder is not None
    files = {f"{spec.template_folder_name}/{name}": text for name, text in spec.templates.items()}
    for path in FILE_SCHEMAS.glob(f"{spec.kind}-*.json"):
        files[f"{_EDITOR_FOLDER}/{path.name}"] = read_text(path)
    for pattern in (*spec.documents, "examples.toml", "published*.json"):
        for path in spec.folder.glob(pattern):
            text = _SCHEMA_DIRECTIVE.sub(f"#:schema {_EDITOR_FOLDER}/", read_text(path))
            files[path.relative_to(spec.folder).as_posix()] = text
    try:
        if os.path.lexists(target) and (not target.is_dir() or any(target.iterdir())):
            raise RubricateError(f"{target}: already exists, and is never replaced. Choose a new or empty folder.")
        for name, text in files.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            write_new(target / name, text)
    except OSError as error:
        raise RubricateError(f"{target}: cannot be written: {error.strerror}. Choose another folder.") from None
