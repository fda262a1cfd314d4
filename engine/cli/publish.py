"""The `publish` command."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from engine.cli.common import CHECK_FAILED, reported_errors
from engine.cli.help import Topic
from engine.errors import first_few
from engine.report.terminal.printing import notice, say

EXAMPLE = "rubricate publish index --site site --base-url https://example.org/clock/"


def publish(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of an index, as `run --index` keeps it.")],
    site: Annotated[Path, Option(metavar="OUT", help="The folder to write the site in.", rich_help_panel=Topic.OUTPUT)],
    base_url: Annotated[
        str, Option(metavar="URL", help="The URL at which readers will open the site.", rich_help_panel=Topic.OUTPUT)
    ],
    allows_unfinished: Annotated[
        bool,
        Option(
            "--allow-unfinished",
            help="Publish even if items have failed or are flagged. The page then says so.",
            rich_help_panel=Topic.OTHER,
        ),
    ] = False,
) -> None:
    """Publish an index's latest edition as a static site with a feed.

    It exits 3 if an editor must deal with failed or flagged items first.
    """
    from engine.operations.index import UnfinishedError, publish_latest, published_edition
    from engine.operations.opening import open_result
    from engine.report.site.addresses import edition_folder, site_address
    from engine.report.site.writing import SiteWriter, require_site_folder
    from engine.report.wording.items import shows_stale_prose
    from engine.results.index_folder import IndexFolder

    with reported_errors():
        address, index = site_address(base_url), IndexFolder(folder)
        index.require_latest()
        require_site_folder(site, index)
        with index.locked():
            last = open_result(folder)
            try:
                is_new = publish_latest(last, index, allows_unfinished=allows_unfinished)
            except UnfinishedError as error:
                error.status = CHECK_FAILED
                raise
            publications = index.publications()
            writer = SiteWriter(site, address, last.edition, notice)
            public_fields = writer.write(publications, partial(published_edition, index=index))
    rubric = last.methodology.spec
    if stale := [each.item.id for each in last.edition.entries if shows_stale_prose(each.outcome, rubric)]:
        notice(f"the page marks these write-ups as stale, until `run --index` renews them: {first_few(stale)}.")
    number = publications[-1].number
    say(f"{last.label} {'is now' if is_new else 'was already'} published as edition {number}, of {last.edition.date}.")
    say(f"Readers can see or search: {', '.join(public_fields)}.")
    say(f"Saved the site in {site}. Once you upload that, the edition stays at {address}{edition_folder(number)}")
