"""The memory that a legal file at the size limit needs, beside the first release."""

import csv
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import openpyxl

from engine.files.limits import MAX_FILE_BYTES, MAX_RECORDS
from tools.measuring import RUBRICATE, baseline, measure

_FIELDS = ["id", "title", "source_url", "published_date", "summary", "content"]
_OVERHEAD = {"json": 200, "jsonl": 200, "csv": 100, "xlsx": 480}
"""Bytes for each story beside its content, with some to spare."""


def stories(kind: str, mark: str) -> Iterator[dict[str, str]]:
    length, number = MAX_FILE_BYTES // MAX_RECORDS - _OVERHEAD[kind], MAX_RECORDS
    words = "An invented agent did a thing that nobody had asked of it. " * 50
    for index in range(number):
        content = f"{index} {mark} {words}"[:length]
        cells = [f"s{index}", f"Case {index}", f"https://example.com/{index}", "2026-01-01", "Invented.", content]
        yield dict(zip(_FIELDS, cells, strict=True))


def write(path: Path, mark: str) -> None:
    items = stories(kind := path.suffix[1:], mark)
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


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, limit = Path(name), MAX_FILE_BYTES / 2**20
        first_release = baseline(folder)
        for kind in sys.argv[1:] or _OVERHEAD:
            # Python keeps a text with one emoji at four bytes a character.
            for label, mark in (("plain", "-"), ("an emoji in each", "🙂")):
                write(path := folder / f"stories.{kind}", mark)
                flags = ["run", "--input", path, "--validate-only"]
                now, before = (measure([*command, *flags], folder) for command in (RUBRICATE, first_release))
                size = limit if kind == "xlsx" else path.stat().st_size / 2**20
                print(
                    f"{kind}, {label}, {size:.0f} MB: {now} ({now.megabytes / size:.1f} times); first release {before}"
                )


if __name__ == "__main__":
    main()
