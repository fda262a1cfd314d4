from pathlib import Path

import pytest

from engine import RubricateError
from engine.files.writing import append_to, require_new, write_new, write_over
from tests.helpers import write


def folder_contents():
    return {path.name: path.read_text("utf-8") for path in Path().iterdir()}


def test_a_new_file_can_come_in_pieces_and_leaves_no_draft():
    write_new(Path("out.txt"), iter(["Café", b" au lait"]))
    assert folder_contents() == {"out.txt": "Café au lait"}


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_result():
    with pytest.raises(RubricateError, match="is safe in"):
        write_new(write("out.json", "mine"), "ours")
    assert sorted(folder_contents().values()) == ["mine", "ours"] and folder_contents()["out.json"] == "mine"


@pytest.mark.parametrize(("write_file", "name"), [(write_new, "new.txt"), (write_over, "old.txt")])
def test_an_interrupted_write_changes_nothing(write_file, name):
    def pieces():
        yield "half"
        raise KeyboardInterrupt

    write("old.txt", "old")
    with pytest.raises(KeyboardInterrupt):
        write_file(Path(name), pieces())
    assert folder_contents() == {"old.txt": "old"}


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        (["taken"], "already exists"),
        (["a", "b", "a"], "is named for two outputs"),
        (["absent/a"], "its folder does not exist"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_beforehand(names, complaint):
    write("taken", "mine")
    with pytest.raises(RubricateError, match=complaint):
        require_new(None, *map(Path, names))
    assert folder_contents() == {"taken": "mine"}


@pytest.mark.parametrize(("write_file", "expected"), [(write_over, "\ntwo"), (append_to, "one\ntwo")])
def test_writing_twice_in_a_new_folder(write_file, expected):
    for text in ("\none", "\ntwo"):
        write_file(Path("logs/a.txt"), text)
    assert Path("logs/a.txt").read_text("utf-8") == expected
