"""An edition's sheet, and its way back as ratings."""

from hypothesis import given
from hypothesis import strategies as st

from engine.inputs.cells.formula_escaping import escape_formula, unescape_formula
from tests.helpers import POSTMORTEM, edit, example_run, postmortem_run, read_sheet, story, substance, write_sheet


def test_the_sheet_comes_back_as_ratings(run, rescore, server):
    def with_a_formula(call):
        if call.stage != "scorer":
            return None
        output = call.output()
        output["trifecta"]["t2"]["rationale"] = "=HYPERLINK(1)\nsecond line"
        return call.reply(output)

    server.script = with_a_formula
    first = run(
        [story("-a", title="@SUM(1)", source_url="https://example.com"), story("off-topic")], "--report", "s.csv"
    )
    rows, untouched = read_sheet("s.csv"), read_sheet("s.csv")
    assert [rows[0][name][:3] for name in ("id", "title", "t2_rationale")] == ["'-a", "'@S", "'=H"]
    assert (rows[1]["status"], rows[1]["t1"]) == ("excluded", "")
    same = rescore(run.output, "--ratings", "s.csv")
    assert (substance(same), same["provenance"]["items"]) == (substance(first), first["provenance"]["items"])
    assert "0 ratings changed" in rescore.printed and "not read" not in rescore.printed

    rows[0] |= {"t1": 1 - int(rows[0]["t1"]), "author": "desk", "reason": "Misread."}
    changed = rescore(run.output, "--ratings", write_sheet("s.csv", rows))
    assert changed["stories"][0]["assessment"]["trifecta"]["t1"] == {"score": rows[0]["t1"], "rationale": "Misread."}
    assert len(changed["provenance"]["items"]["-a"]["corrections"]) == 1
    assert "1 rating changed: -a t1" in rescore.printed

    assert substance(rescore(rescore.output, "--ratings", write_sheet("older.csv", untouched))) == substance(changed)
    assert "older than the ratings that stand: -a t1" in rescore.printed


def test_the_second_methodologys_sheet(run, cli):
    first = postmortem_run(run, "--ratings", POSTMORTEM / "ratings.csv", "--offline")
    cli("report", run.output, "--output", "s.csv")
    assert substance(postmortem_run(run, "--ratings", "s.csv", "--offline")) == substance(first)


@given(st.text("'=+-@ \ta"))
def test_no_cell_is_a_formula_and_none_is_altered(text):
    assert not escape_formula(text).lstrip().startswith(tuple("=+-@"))
    assert unescape_formula(escape_formula(text)) == text


def test_a_report_is_refused_before_any_work_or_on_wrong_numbers(run, cli, server):
    run([story("a")], "--report", "page.pdf", status=2)
    run([story("a")], "--report", "absent/page.html", status=1)
    assert server.calls == []
    example_run(run)
    edit(run.output, '"total_score": 16', '"total_score": 1')
    assert "does not follow from the ratings" in cli("report", run.output, "--output", "p.html", status=1).output
