"""A template can come inside anyone's result, so its work is bounded. The bound changes no text."""

import json
from dataclasses import replace

import pytest
from jinja2 import DictLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from engine.errors import RubricateError
from engine.spec import template_steps
from engine.spec.loading import load_spec
from engine.spec.templates import render
from tests.helpers import stories, story, write, write_stories

LOOPS = "{% for a in range(99999) %}{% for b in range(99999) %}BODY{% endfor %}{% endfor %}"
PARTS = {
    "base": "<{% block body %}base{% endblock %}>",
    "parts": "{% macro bold(text) %}**{{ text }}{{ caller() if caller is defined }}**{% endmacro %}",
    "words": "some words " * 99,
}


def repeated(body):
    return LOOPS.replace("BODY", body)


@pytest.fixture(scope="module")
def spec():
    return load_spec("countdown")


@pytest.fixture
def low_limit(monkeypatch):
    """Lower the limit, so that a template reaches it in milliseconds."""
    monkeypatch.setattr(template_steps, "MAX_STEPS", 50_000)


def rendered(spec, template, **variables):
    return render(replace(spec, templates=PARTS | {"main": template}), "main", **variables)


@pytest.mark.parametrize(
    "template",
    [
        repeated(""),
        "{% for a in text %}{% for b in text if false %}{% endfor %}{% endfor %}",
        "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(40) }}",
        "{% for n in [40] recursive %}{% if n %}{{ loop([n - 1, n - 1]) }}{% endif %}{% endfor %}",
        "{% set n = n | default(40) - 1 %}{% if n %}{% include 'main' %}{% include 'main' %}{% endif %}",
        "{% set n = namespace(v='ab') %}" + repeated("{% set n.v = n.v ~ n.v %}"),
        "{% set n = namespace(v=[1]) %}" + repeated("{% set n.v = n.v + n.v %}"),
        "{% macro m(v, n) %}{{ m([v, v], n - 1) if n else v }}{% endmacro %}{{ m(1, 40) }}",
        "{% set first = namespace() %}{% set n = namespace(last=first) %}{% for _ in range(40) %}"
        "{% set last, new = n.last, namespace() %}{% set last.v = [new, new] %}{% set n.last = new %}"
        "{% endfor %}{{ first }}",
        "{% set kept %}" + repeated("words") + "{% endset %}",
        "{% filter upper %}" + repeated("{{ text }}") + "{% endfilter %}",
        "{% block b %}{% endblock %}" + repeated("{{ self.b() }}"),
        "{% for _ in range(400) %}{% include 'words' without context %}{% endfor %}",
        "{% for _ in range(999) %}{% if 'z' in text %}{% endif %}{% endfor %}",
        "{% for _ in range(999) %}{% if text[::-1] %}{% endif %}{% endfor %}",
        "{{ text }}" * 999,
        "{% autoescape true %}{{ text * 9 }}{% for _ in range(999) %}{{ _ }}{% endfor %}{% endautoescape %}",
    ],
)
def test_endless_work_is_refused(spec, low_limit, template):
    with pytest.raises(RubricateError, match=r"/main: .* more than the limit of .* steps\. Correct the template\."):
        rendered(spec, template, text="ab\n" * 3000)


@pytest.mark.parametrize(
    "expression",
    [
        "'x' | center(10**15)",
        "['x'] | map('center', 10**15) | list",
        "'x'.ljust(10**15)",
        "'x'.zfill(10**15)",
        "'\t'.expandtabs(10**9)",
        "(1).to_bytes(10**15, 'big')",
        "text | indent(10**15)",
        "[[1]] | tojson(indent=10**15)",
        "[1] | batch(10**15, 0) | list",
        "[1] | slice(10**15) | list",
        "1 | round(-10**15)",
        "text | replace('', text)",
        "text | replace(new=text, old='a')",
        "text.replace('a', text)",
        "text.translate({97: text})",
        "text | join(text)",
        "text.join(text | select)",
        "'%999999999999999d' % 1",
        "'%*d' % (10**15, 1)",
        "'%.999999999f' | format(1)",
        "('%(a)s' * 999) % {'a': text}",
        "'{:999999999999999}'.format(1)",
        "'{a:{b}}'.format_map({'a': 1, 'b': 10**15})",
        "('{0!r:.0}' * 999).format(text)",
        "([text] * 999) | string",
        "range(999) | map(attribute='missing', default=text) | sort",
        "([[1]] * 2000) | sum(start=[])",
        "('x' * 9999) | wordwrap(1)",
        "text.encode('punycode')",
    ],
)
def test_one_huge_step_is_refused(spec, low_limit, expression):
    with pytest.raises(RubricateError, match="more than the limit"):
        rendered(spec, "{% if " + expression + " %}{% endif %}", text="ab\n" * 3000)


@pytest.mark.parametrize("expression", ["lipsum(10**9)", "stage.when({})", "stage.when.holds({})"])
def test_what_cannot_be_counted_cannot_be_called(spec, expression):
    with pytest.raises(RubricateError, match=r"undefined|unsafe|not safely callable"):
        rendered(spec, "{{ " + expression + " }}", stage=spec.stages[0])


@pytest.mark.parametrize(
    "template",
    [
        "{% extends 'base' %}{% block body %}{{ super() }}, and more{% endblock %}",
        "{% from 'parts' import bold %}{{ bold('a') }}{% call bold('b') %}c{% endcall %}",
        "{% include ['missing', 'words'] %}{% include 'missing' ignore missing %}",
        "{% for row in rows if row.n > 1 %}{{ loop.cycle('a', 'b') }}{{ loop.length }}{% else %}none{% endfor %}",
        "{% for row in rows recursive %}{{ row.n }}({{ loop(row.get('rows', [])) }}){% endfor %}",
        "{% for row in rows %}{% set big = 10**12 %}{{ row.name.ljust(5) }}{% endfor %}",
        "{% set n = namespace(t='') %}{% for row in rows %}{% set n.t = n.t ~ row.name %}{% endfor %}{{ n }}",
        "{% set a, b = rows[:2] %}{% set c | upper %}{{ a }}{% endset %}{% filter title %}{{ c }}{% endfilter %}",
        "{{ rows | selectattr('n', 'in', [1, 3]) | map(attribute='name') | map('replace', 'a', 'b') | join(', ') }}",
        "{{ rows | groupby('name') }} {{ rows | batch(2, 0) | list }} {{ rows | tojson(2) }} {{ rows | sum('n') }}",
        "{{ '{:,.{}f} {x[0].name!r}'.format(10**12, 2, x=rows) }} {{ '%5d%% %s' % (10**12, 'a') }}",
        "{{ missing | default('x') }} {{ missing is string }} {{ 'a' if false }}",
        "{{ 'upper' is filter }} {{ 1 < 2 < 3 }} {{ 2.55 | round(1) }}",
        "{% autoescape true %}{{ rows[1].name ~ '<' }}{{ ('<{}' | safe).format('<') }}{% endautoescape %}",
    ],
)
def test_the_text_is_what_jinja_gives(spec, template):
    rows = [{"name": "a", "n": 1, "rows": [{"n": 4}]}, {"name": "<b>", "n": 2}, {"name": "a", "n": 3}]
    plain = ImmutableSandboxedEnvironment(
        loader=DictLoader(PARTS), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    assert rendered(spec, template, rows=rows) == plain.from_string(template).render(rows=rows).strip()


def test_each_rendering_has_the_whole_allowance(spec, low_limit):
    assert {rendered(spec, "{% for _ in range(2000) %}{% endfor %}done") for _ in range(9)} == {"done"}


def test_200_criteria_take_under_a_tenth_of_the_limit(cli, monkeypatch):
    monkeypatch.setattr(template_steps, "MAX_STEPS", template_steps.MAX_STEPS // 10)
    levels = json.dumps([f"Level {level}. " + "Some words. " * 12 for level in range(5)])
    criteria = "".join(f'[criteria.c{number}]\nlabel = "C{number}"\nlevels = {levels}\n' for number in range(200))
    write("large.toml", f'format = 2\ntitle = "Large"\n{criteria}')
    assert "(`c199`)" in cli("check", "--spec", "large.toml", "--show-prompt", "rater").output


def test_a_result_with_an_endless_prompt_is_refused(cli, run, server, low_limit):
    cli("init", "mine")
    result = run(stories(1), "--spec", "mine")
    result["provenance"]["methodology"]["prompts"]["scorer.md.j2"] += repeated("")
    theirs, more = write("theirs.json", json.dumps(result)), write_stories([story("new")])
    server.calls.clear()
    printed = cli("run", "--from", theirs, "--input", more, "--output", "next.json", status=1).output
    assert "scorer.md.j2: it takes more than the limit" in printed and not server.calls
