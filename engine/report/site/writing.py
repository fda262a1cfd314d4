"""Write a site from an index's published editions. The same editions always give the same bytes."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from engine.editions.edition import Edition
from engine.errors import Notice, RubricateError, count, ignore
from engine.files.writing import write_over
from engine.options import Option
from engine.report.page.document import page_pieces
from engine.report.page.site_view import SiteView, Withdrawn
from engine.report.published import without_hidden_fields
from engine.report.site.addresses import FEED, PACKAGE, PAGE, edition_folder
from engine.report.site.data import data_files
from engine.report.site.feed import FeedEntry, feed_entry, feed_text
from engine.report.tallies import average_score
from engine.report.terminal.printing import number as figure
from engine.report.wording.changes import titles_in
from engine.report.wording.fields import public_fields
from engine.report.wording.items import decision_notice
from engine.results.index_folder import IndexFolder, Publication
from engine.results.reading import read_result_json
from engine.scoring.labels import format_remaining_time
from engine.spec.configs.parts import FieldChoice


def require_site_folder(site: Path, index: IndexFolder) -> None:
    """Raise if a site in this folder would expose the index's own files, or would replace another site."""
    if index.path.resolve().is_relative_to(site.resolve()):
        cause = f"holds {index.path}, so readers would get its hidden fields and unpublished editions"
        raise RubricateError(f"{site}: {cause}. Give another folder as {Option.SITE}.")
    if os.path.lexists(site / PAGE):
        package = read_result_json(site / PACKAGE) if os.path.lexists(site / PACKAGE) else None
        created = package.get("created") if isinstance(package, dict) else None
        if all(each.generated_at != created for each in index.publications()):
            raise RubricateError(f"{site / PAGE}: is not a page of this index. Give an empty folder as {Option.SITE}.")
    try:
        site.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RubricateError(f"{site}: cannot be written: {error.strerror}. Choose another {Option.SITE}.") from None


class SiteWriter:
    """Writes the site in `folder`, for readers who will open it at `address`. `latest` is the current edition."""

    def __init__(self, folder: Path, address: str, latest: Edition, notice: Notice) -> None:
        self._folder, self._address, self._latest, self._notice = folder, address, latest, notice
        self._titles = titles_in(without_hidden_fields(latest))

    def write(self, publications: Sequence[Publication], read: Callable[[Publication], Edition]) -> list[str]:
        """Write each edition's folder, the current edition at the top, and the feed. `read` opens an edition.

        Return the names of the items' fields that any edition makes public.
        """
        numbers, entries, names = [each.number for each in publications], list[FeedEntry](), list[str]()
        for publication in publications:
            number, is_latest = publication.number, publication is publications[-1]
            edition = self._latest if is_latest else self._hiding_as_now(read(publication))
            # The order may rest on a hidden field.
            public = without_hidden_fields(dataclasses.replace(edition, entries=edition.listed))
            view = self._view(public, number, numbers)
            data = data_files(public, number, view.address, view.citation)
            self._write_folder(self._folder / edition_folder(number), edition, view, data)
            if is_latest:
                self._write_folder(self._folder, edition, dataclasses.replace(view, top="./"), data)
            entries.append(feed_entry(public, view.address, view.title, view.summary))
            names += public_fields(edition.methodology.shown, (each.item.fields for each in edition.entries))
        write_over(self._folder / FEED, feed_text(self._latest.methodology.spec.about.title, self._address, entries))
        return list(dict.fromkeys(names))

    def _write_folder(self, folder: Path, edition: Edition, view: SiteView, data: dict[str, str]) -> None:
        for name, text in data.items():
            write_over(folder / name, text)
        write_over(folder / PAGE, page_pieces(edition, notice=self._notice if view.is_front else ignore, site=view))

    def _hiding_as_now(self, edition: Edition) -> Edition:
        """Return an earlier edition in which each field that the latest edition hides is hidden too."""
        shown = self._latest.methodology.shown
        if shown.choice == edition.methodology.shown.choice:
            return edition
        names = sorted({name for entry in edition.entries for name in shown.hidden(entry.item.fields)})
        return dataclasses.replace(edition, methodology=edition.methodology.choosing(FieldChoice(hide=names)))

    def _view(self, edition: Edition, number: int, numbers: list[int]) -> SiteView:
        """Return what the page in an edition's own folder says of the site."""
        rubric, address = edition.methodology.spec, self._address + edition_folder(number)
        title = f"{rubric.about.title}, edition {number}, {edition.date}"
        counted = {entry.item.id: entry.item.fields for entry, _ in edition.scored}
        withdrawn = {
            entry.item.id: Withdrawn(
                rubric.items.title_of(counted[entry.item.id]),
                decision_notice(decision, self._titles.get(decision.into or "")),
            )
            for entry in self._latest.entries
            if entry.item.id in counted and (decision := entry.outcome.current.withdrawal)
        }
        return SiteView(
            number=number,
            numbers=numbers,
            site_address=self._address,
            address=address,
            top="../../",
            title=title,
            summary=" ".join(filter(None, (_headline(edition), _unfinished_note(edition)))),
            citation=f"{title}. Methodology {rubric.about.full_version}. {address}",
            unfinished=_unfinished_note(edition),
            withdrawn=withdrawn,
        )


def _headline(edition: Edition) -> str:
    """Return a sentence with an edition's leading figure, and how many items it rests on."""
    roles = edition.methodology.spec.items
    counted = count(len(edition.scored), roles.singular, roles.plural)
    if reading := edition.clock_reading:
        return f"The symbolic clock has {format_remaining_time(reading.remaining_seconds)} remaining, after {counted}."
    average = average_score(edition)
    return f"It counts {counted}" + ("." if average is None else f", and the average score is {figure(average)}.")


def _unfinished_note(edition: Edition) -> str:
    """Return a sentence that says how many items had failed or were flagged, or "" if there were none."""
    roles, outcomes = edition.methodology.spec.items, [entry.outcome for entry in edition.entries]
    amounts = {
        "that had failed": sum(bool(each.failure) and not each.is_unrated for each in outcomes),
        "not yet rated": sum(each.is_unrated for each in outcomes),
        "still flagged for review": sum(each.needs_review for each in outcomes),
    }
    parts = [f"{count(amount, roles.singular, roles.plural)} {state}" for state, amount in amounts.items() if amount]
    return f"This edition was published with {', and '.join(parts)}." if parts else ""
