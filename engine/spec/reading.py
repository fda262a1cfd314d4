"""Read a spec's files into its documents, examples and templates, noting each fault and going on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from engine.errors import RubricateError
from engine.files.reading import read_json, read_text
from engine.spec.base import Spec
from engine.spec.files import EXAMPLES_FILE, MAIN_FILE, SpecFiles
from engine.spec.shipped import FILE_SCHEMAS, HOME, SHIPPED, shipped_names
from engine.trees import Tree, overlay


class SpecReader:
    """Fills in a spec that holds only its main file."""

    def __init__(self, spec: Spec, source: SpecFiles, base: Spec | None) -> None:
        self.problems: list[str] = []
        self.examples: Tree = {}
        """As a document, if there are any."""
        self._spec = spec
        self._source = source
        self._base = base
        self._main = spec.documents[MAIN_FILE]

    def gather(self, *, thorough: bool) -> None:
        spec, base = self._spec, self._base
        is_whole = self._source.is_one_file or bool(self._source.inner)
        if not spec.is_format_1:
            self._merge_files()
        elif is_whole:
            self._share_out_keys()
        else:
            self._read_files(thorough=thorough)
        if "examples" in self._main and (is_whole or not spec.is_format_1):
            self.examples = {"examples": self._main.pop("examples")}
        schemas = self._read_schemas()
        self._read_templates()
        if base:
            spec.documents = overlay(self._in_our_format(base), spec.documents) | schemas
            spec.templates, spec.released = base.templates | spec.templates, base.released
        if not spec.is_format_1:
            self._read_rows()

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except RubricateError as error:
            self.problems.extend(error.problems)

    def _read_files(self, *, thorough: bool) -> None:
        folder = self._source.folder
        for name in self._spec.files[1:]:
            if not self._base or (folder / name).exists():
                with self._noting_faults():
                    self._spec.documents[name] = self._source.document(name)
        if thorough and (folder / EXAMPLES_FILE).exists():
            with self._noting_faults():
                self.examples = self._source.document(EXAMPLES_FILE)

    def _share_out_keys(self) -> None:
        """Format 1 gives each key its file. A spec that was packed into one thus still equals its release."""
        for name in self._spec.files[1:]:
            keys = read_json(FILE_SCHEMAS / f"{self._spec.kind}-{Path(name).stem}.schema.json")["properties"]
            self._spec.documents[name] = {key: self._main.pop(key) for key in list(self._main) if key in keys}

    def _merge_files(self) -> None:
        """In format 2 any key may stand in any of a folder's files."""
        spec, source = self._spec, self._source
        for name in [] if source.is_one_file else [*spec.files[1:], EXAMPLES_FILE]:
            with self._noting_faults():
                for key, value in (source.document(name) if (source.folder / name).exists() else {}).items():
                    if key in self._main:
                        self.problems.append(f"{spec.place(key)}: is also in {name}. Keep it in one file.")
                    self._main[key], spec.homes[key] = value, name

    def _in_our_format(self, base: Spec) -> dict[str, Tree]:
        if self._spec.is_format_1:
            return base.documents
        schemas = {name: document for name, document in base.documents.items() if name not in base.files}
        return {MAIN_FILE: base.written} | schemas

    def _reads_beside(self, key: str, inner_folder: str = "") -> bool:
        """A one-file spec may lie among unrelated folders, so it looks in them only for a file that it lacks."""
        if not self._source.is_one_file:
            return True
        stages = self._main.get("stages")
        stages = stages if isinstance(stages, dict) else {}
        entries = [each for each in (self._main.get("items"), self._main.get("result")) if isinstance(each, dict)]
        named = [each[key] for each in entries if key in each]
        for stage in (stage for stage in stages.values() if isinstance(stage, dict)):
            if key in stage or not stage.get("rates", len(stages) == 1):
                named.append(stage.get(key))
        return any(f"{inner_folder}{name}" not in self._source.inner for name in named)

    def _read_schemas(self) -> dict[str, Tree]:
        source, schemas = self._source, {}
        beside = source.folder.glob("schemas/*.json") if self._reads_beside("schema") else []
        for name in sorted({*source.inner_names("schemas/*.json"), *(f"schemas/{path.name}" for path in beside)}):
            with self._noting_faults():
                schemas[name] = source.document(name)
        self._spec.documents |= schemas
        return schemas

    def _read_templates(self) -> None:
        spec, source, kind = self._spec, self._source, self._spec.template_folder_name
        inner = {PurePosixPath(name).name: source.inner[name] for name in source.inner_names(f"{kind}/*.j2")}
        spec.template_folder = source.folder / kind
        if self._reads_beside("prompt", f"{kind}/") or (spec.kind == "ledger" and not inner):
            spec.template_folder = self._template_folder()
            for path in sorted(spec.template_folder.glob("*.j2")):
                with self._noting_faults():
                    spec.templates[path.name] = read_text(path)
        spec.templates |= inner

    def _template_folder(self) -> Path:
        """Inside the spec; else beside spec/, as in a checkout; else those of the shipped spec of that name."""
        kind, resolved = self._spec.template_folder_name, self._source.folder.resolve()
        candidates = [self._source.folder / kind, resolved.parent.parent / kind / resolved.name]
        if (name := self._main.get("name")) in shipped_names():
            candidates += [HOME / kind / name, SHIPPED / name / kind]
        return next((path for path in candidates if path.is_dir()), candidates[0])

    def _read_rows(self) -> None:
        """A table's CSV file is read into the spec, so that a release or a result holds the rows themselves."""
        from engine.spec.tables import rows_from_csv  # a ledger's command needs none of what it imports

        tables = self._spec.documents[MAIN_FILE].get("tables")
        for key, table in tables.items() if isinstance(tables, dict) else []:
            match table:
                case {"rows": str(name), "inputs": [*inputs]}:
                    table["rows"] = [["*"] * len(inputs) + list(table.get("outcomes") or [""])[:1]]  # should it fail
                    self._spec.row_files.append(name)
                    with self._noting_faults():
                        path, text = self._source.folder / name, self._source.text(name)
                        table["rows"] = rows_from_csv(path, text, list(map(str, inputs)), key)
