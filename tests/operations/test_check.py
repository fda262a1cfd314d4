import re

import pytest

from tests.helpers import EXAMPLES, POSTMORTEM, copy_spec, edit, read, stories, write


@pytest.mark.slow
def test_every_shipped_spec_is_sound(cli):
    printed = cli("check").output
    assert "FAIL" not in printed
    assert "never lowers the score (all 1,944 combinations)" in printed
    assert "FAIL" not in cli("check", "--spec", POSTMORTEM).output


def test_a_broken_invariant_shows_its_smallest_counterexample_and_still_runs(cli, run, server):
    profile = EXAMPLES / "profiles/heavier-pairs.toml"
    [failure] = re.findall("FAIL.*", cli("check", "--config", profile, status=1).output)
    assert "'A full Trifecta is at least CRITICAL' is broken" in failure
    assert "t1=1, t2=1, t3=1 and all else 0 scores 6 (SIGNIFICANT)" in failure
    assert run(stories(1), "--config", profile)["methodology_profile"] == "custom"


def test_an_unreachable_band(cli):
    settings = write("c.toml", "[scoring.severity_thresholds]\nEXISTENTIAL = 99")
    assert "EXISTENTIAL is unreachable" in cli("check", "--config", settings, status=1).output


def test_a_formula_that_can_fall(cli):
    spec = copy_spec()
    edit(spec / "scoring.toml", '"sum(amplifiers)"', '"sum(amplifiers) - 3 * (amplifiers.physical_weaponisation == 2)"')
    printed = cli("check", "--spec", spec, status=1).output
    assert (
        "physical_weaponisation=1 and all else 0 scores 1 (CANARY); with physical_weaponisation=2 it falls" in printed
    )
    assert "a clock needs whole scores from 0 up" in printed


def test_all_file_errors_come_at_once(cli):
    spec = copy_spec()
    edit(spec / "methodology.toml", "search = true", "serch = true")
    edit(spec / "criteria.toml", 'label = "Governance vacuum"', "lable = 3")
    edit(spec / "scoring.toml", "sum(amplifiers)", "sum(amplifers)")
    edit(spec / "examples.toml", "prior_points", "prior_point")
    printed = cli("check", "--spec", spec, status=1).output
    for expected in (
        "methodology.toml: stages.scorer.serch: is unknown. Did you mean 'search'?",
        "criteria.toml: criteria.amplifiers.governance_vacuum.lable: is unknown. Did you mean 'label'?",
        "scoring.toml: calculation.amplifier_points: unknown name 'amplifers'. Did you mean 'amplifiers'?",
        "examples.toml: examples[0].prior_point: is unknown. Did you mean 'prior_points'?",
    ):
        assert expected in printed


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("examples.toml", "4.903", "4.904", "delta_seconds is 4.90"),
        ("examples.toml", "t2 = 1,", "t22 = 1,", "unknown criterion 't22'"),
        ("examples.toml", "total_score", "total", "Did you mean 'total_score'?"),
        ("prompts/scorer.md.j2", "You may search", "{{ typo }}", "'typo' is undefined"),
        ("prompts/writer.md.j2", "{% endfor %}", "{% end %}", "writer.md.j2: line"),
        ("schemas/report.schema.json", '"headline": {', '"tags": {"type": "object"}, "headline": {', "open-ended"),
        ("methodology.toml", ">= minimum_relevance_score", ">= '2'", "stages.scorer.when"),
        (
            "methodology.toml",
            "calculation.clock.delta_seconds",
            "calculation.classification",
            "attach.clock_delta_label",
        ),
        ("methodology.toml", "words(headline)", "headline", "stages.writer.rules[0]"),
        ("scoring.toml", 'when = "full_trifecta"', 'when = "trifecta_active == 4"', "applies to none"),
        ("criteria.toml", '"Trifecta"', '"Trifecta', "line 5"),
    ],
)
def test_faults_in_examples_prompts_and_schemas(cli, file, old, new, complaint):
    cli("init", "mine")
    edit(f"mine/{file}", old, new)
    assert complaint in cli("check", "--spec", "mine", status=1).output


def test_show_prompt_is_what_is_sent(cli, run, server):
    run(stories(1))
    assert cli("check", "--show-prompt", "scorer").stdout == server.calls[1].body["instructions"] + "\n"
    assert "Did you mean 'scorer'?" in cli("check", "--show-prompt", "scorr", status=1).output


def test_init_stands_alone_and_replaces_nothing(cli, tmp_path):
    cli("init", "mine", "--from", POSTMORTEM)
    for path in (tmp_path / "mine").glob("*.toml"):
        assert "properties" in read(path.parent / path.read_text().split()[1])
    assert "published profile" in cli("check", "--spec", "mine").output
    assert "already exists" in cli("init", "mine", status=1).output
