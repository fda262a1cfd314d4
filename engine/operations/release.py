"""Pin a spec's present rules as the published ones."""

from pathlib import Path
from urllib.parse import quote

from msgspec import to_builtins

from engine.errors import RubricateError, first_few
from engine.files.writing import json_text, write_new, write_over
from engine.operations.check import check
from engine.operations.configuration import config_type
from engine.options import Option
from engine.proofs.findings import FindingStatus
from engine.spec.base import Spec
from engine.spec.changes import beyond_wording, changes_between
from engine.spec.config import Config
from engine.spec.loading import released_version
from engine.spec.releases import RELEASE_FORMAT, Release


def release(spec: Spec, *, allow_unproved: bool = False) -> Path:
    """Check a spec, write its release file beside it, and return that file's path.

    Raise if a check fails, if a claim is unproved without `allow_unproved`, or if changed rules lack a new version (for
    wording alone, a higher revision). If the rules have changed, the earlier release file is kept under another name.
    """
    assert spec.source is not None
    config = config_type(spec).of(spec)
    findings = check(config)
    if failures := [finding.text for finding in findings if finding.status is FindingStatus.FAIL]:
        raise RubricateError(*failures, "nothing was released. Make `check` pass first.")
    unproved = [finding.text for finding in findings if finding.status is FindingStatus.UNPROVED]
    if unproved and not allow_unproved:
        remedy = f"nothing was released. Simplify the spec, or give {Option.ALLOW_UNPROVED}, which the release records."
        raise RubricateError(*(f"unproved: {text}" for text in unproved), remedy)
    if config.published and config.profile == "custom":
        earlier = config.published.spec.about
        name = quote(earlier.version, safe="")
        if spec.about.version == earlier.version:
            _require_revision(config, config.published)
            name += f"+r{earlier.revision}"
        elif released_version(spec, spec.about.version):
            cause = f"{spec.about.version} was released with other rules"
            raise RubricateError(f"{spec.place('version')}: {cause}. Set a new version.")
        # Results that carry no copy of their spec are read by the release of their version.
        archive = spec.source.release_file(f"-{name}")
        if not archive.exists():
            write_new(archive, json_text(to_builtins(spec.released)))
    record = Release(RELEASE_FORMAT, spec.template_hashes, spec.documents, unproved)
    write_over(spec.source.release_file(), json_text(to_builtins(record)))
    return spec.source.release_file()


def _require_revision(config: Config, published: Config) -> None:
    """Raise unless only wording differs from the published spec, and the revision is higher."""
    spec, earlier = config.spec, published.spec.about
    if beyond := beyond_wording(changes_between(published.profile_rules, config.profile_rules)):
        cause = f"{earlier.version} was released with other rules, and a revision cannot change"
        keys = first_few([change.key for change in beyond])
        raise RubricateError(f"{spec.place('version')}: {cause} {keys}. Set a new version.")
    if spec.about.revision <= earlier.revision:
        cause = f"{earlier.version} was last released as revision {earlier.revision}, and only wording differs"
        raise RubricateError(f"{spec.place('revision')}: {cause}. Set revision = {earlier.revision + 1}.")
