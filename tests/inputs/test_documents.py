"""Folders that hold more than plain texts: PDFs, Word files, links and pipes."""

import os
import zipfile
from pathlib import Path

import pytest

from engine import RubricateError, load_config
from tests.helpers import write
from tests.spec.language.rubrics import SMALLEST, write_spec


def pdf(*pages):
    """Return a PDF with this line of text on each page."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        drawing = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{body}{index}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


def write_word(path, *paragraphs, cells=()):
    import docx

    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    for cell, text in zip(document.add_table(1, len(cells)).rows[0].cells if cells else (), cells, strict=True):
        cell.text = text
    document.save(path)


@pytest.fixture
def texts(items):
    """Give a function that returns the text of each document in ./docs, by id."""
    Path("docs").mkdir()
    config = load_config(spec=write_spec(SMALLEST))
    return lambda **options: {each["id"]: each["text"] for each in items("docs", config=config, **options)}


def test_pdfs_and_word_files_are_read_as_text(texts, items):
    write("docs/plan.PDF", pdf("The first page.", "", "The third page."))
    write_word("docs/memo.docx", "Größe & <scope>", "", "Costs:", cells=["Rent", "", "500"])
    write("docs/~$memo.docx", "Word's lock")
    assert texts() == {
        "memo": "Größe & <scope>\n\nCosts:\n\nRent |  | 500",
        "plan": "The first page.\n\nThe third page.",
    }
    assert items.notes == "docs/plan.PDF: page 2: no text was found there, so a scan or a picture goes unread."


def test_a_document_with_no_text_is_refused_by_name(texts):
    write("docs/scan.pdf", pdf(""))
    write_word("docs/blank.docx")
    write("docs/torn.pdf", pdf("Some text.")[:80])
    write("docs/fine.md", "Some text.")
    with pytest.raises(RubricateError, match=r"(?s)blank\.docx, scan\.pdf: has no text.*torn\.pdf: is damaged"):
        texts()
    assert texts(skip_invalid=True) == {"fine": "Some text."}


def test_without_the_extra_the_texts_are_still_read(texts, items, monkeypatch):
    monkeypatch.setattr("engine.inputs.formats.documents.find_spec", lambda name: None)
    write("docs/plan.pdf", pdf("Some text."))
    with pytest.raises(RubricateError, match=r"plan\.pdf: not read.*rubricate\[documents\]"):
        texts()
    write("docs/a.md", "Some text.")
    assert list(texts()) == ["a"] and "plan.pdf: not read" in items.notes


def test_a_pipe_is_not_opened_and_a_link_to_elsewhere_gets_a_note(texts, items):
    Path("other").mkdir()
    write("docs/a.md", "Inside.")
    Path("docs/b.md").symlink_to("a.md")
    Path("docs/c.md").symlink_to(write("other/c.md", "Outside.").resolve())
    Path("docs/more").symlink_to(Path("other").resolve())
    os.mkfifo("docs/pipe.txt")
    assert texts() == {"a": "Inside.", "b": "Inside.", "c": "Outside."}
    assert "and not more, pipe.txt." in items.notes
    assert "docs: c.md: read through a link to a file outside the folder." in items.notes


def test_a_file_that_is_no_workbook_is_not_called_a_damaged_one(items):
    with zipfile.ZipFile("export.xlsx", "w") as archive:
        archive.writestr("rows.csv", "id\na\n")
    write_word("memo.bin", "Some text.")
    for name in ("export.xlsx", "memo.bin"):
        with pytest.raises(RubricateError, match="is a zip archive with no xlsx workbook in it"):
            items(name)
    with pytest.raises(RubricateError, match="Put it in a folder"):
        items("plan.pdf", pdf("Some text."))


def test_a_raised_figure_does_not_join_the_one_before_it(texts):
    import docx

    document = docx.Document()
    document.add_paragraph("It covers 10").add_run("2").font.superscript = True
    document.save("docs/area.docx")
    assert texts() == {"area": "It covers 10^2"}
