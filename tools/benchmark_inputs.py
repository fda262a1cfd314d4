"""Measure the memory that a legal file at the size limit needs, beside release 0.2.0.

uv run python -m tools.benchmark_inputs [json] [jsonl] [csv] [xlsx]
"""

import csv
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import openpyxl

from engine.files.limits import MAX_FILE_BYTES, MAX_RECORDS
from tools.measuring import RUBRICATE, measure, size_parser, unpack_baseline

_FIELDS = ["id", "title", "source_url", "published_date", "summary", "content"]
_OVERHEAD = {"json": 200, "jsonl": 200, "csv": 100, "xlsx": 480}
"""Each kind of file needs this many bytes for a story beside its content, with some to spare."""


def long_stories(kind: str, mark: str, number: int) -> Iterator[dict[str, str]]:
    """Yield stories that each hold `mark`, and are so long that the most allowed would fill a file of this kind."""
    length = MAX_FILE_BYTES // MAX_RECORDS - _OVERHEAD[kind]
    words = "An invented agent did a thing that nobody had asked of it. " * 50
    for index in range(number):
        content = f"{index} {mark} {words}"[:length]
        cells = [f"s{index}", f"Case {index}", f"https://example.com/{index}", "2026-01-01", "Invented.", content]
        yield dict(zip(_FIELDS, cells, strict=True))


def write_input(path: Path, mark: str, number: int) -> None:
    """Write long stories to a file of the kind that its suffix names."""
    kind = path.suffix[1:]
    items = long_stories(kind, mark, number)
    if kind == "xlsx":
        sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        sheet.append(_FIELDS)
        for item in items:
            sheet.append(list(item.values()))
        book.save(path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if kind == "csv":
            writer = csv.DictWriter(file, _FIELDS)
            writer.writeheader()
            writer.writerows(items)
        else:
            lines = [json.dumps(item, ensure_ascii=False) for item in items]
            file.write("\n".join(lines) if kind == "jsonl" else '{"stories": [' + ",".join(lines) + "]}")


def main(kinds: Sequence[str], stories: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, unpacked_megabytes = Path(name), MAX_FILE_BYTES / 2**20 * stories / MAX_RECORDS
        earlier = unpack_baseline(folder)
        for kind in kinds or _OVERHEAD:
            # Python keeps a text with one emoji at four bytes a character.
            for label, mark in (("plain", "-"), ("an emoji in each", "🙂")):
                write_input(path := folder / f"stories.{kind}", mark, stories)
                flags = ["run", "--input", path, "--validate-only"]
                now, before = (measure([*command, *flags], folder) for command in (RUBRICATE, earlier))
                size = unpacked_megabytes if kind == "xlsx" else path.stat().st_size / 2**20
                print(f"{kind}, {label}, {size:.0f} MB: {now} ({now.megabytes / size:.1f} times); 0.2.0 {before}")


if __name__ == "__main__":
    parser = size_parser(__doc__, stories=MAX_RECORDS)
    parser.add_argument("kinds", nargs="*", help="default: every kind")
    main(**vars(parser.parse_args()))
