"""Pin a spec's present rules as the published ones."""

from urllib.parse import quote

from engine.errors import RubricateError
from engine.files.writing import json_text, write_new, write_over
from engine.operations.check import check
from engine.operations.configuration import config_type
from engine.spec.base import Spec
from engine.spec.loading import FORMAT, RELEASE_FILE, released_version


def release(spec: Spec) -> None:
    assert spec.folder is not None
    config, version = config_type(spec).of(spec), spec.about.version
    if failures := [finding.text for finding in check(config) if not finding.passed]:
        raise RubricateError(*failures, "nothing was released. Make `check` pass first.")
    if config.published and config.profile == "custom":
        if released_version(spec, version):
            raise RubricateError(
                f"{spec.place('version')}: {version} was released with other rules. Set a new version."
            )
        # Results that carry no copy of their spec are read by the release of their version.
        archive = spec.folder / f"published-{quote(config.published.spec.about.version, safe='')}.json"
        if not archive.exists():
            write_new(archive, json_text(spec.released))
    record = {"format": FORMAT, "templates": spec.template_hashes, "documents": spec.documents}
    write_over(spec.folder / RELEASE_FILE, json_text(record))
