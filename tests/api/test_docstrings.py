import doctest
from pathlib import Path

import pytest

import rubricate
from tools.api_page import public_objects

OBJECTS = dict(public_objects())


@pytest.fixture
def server(server):
    server.script = lambda call: None
    return server


def run_examples(name, text, names):
    test = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    report = []
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(
        test, out=report.append, clear_globs=False
    )
    assert outcome.attempted and not outcome.failed, "".join(report)
    return test.globs


@pytest.mark.slow
@pytest.mark.parametrize("name", OBJECTS)
def test_each_public_name_has_an_example_that_holds(name, server):
    run_examples(name, OBJECTS[name].__doc__, run_examples("rubricate", rubricate.__doc__, {}))


def test_the_public_names_include_each_class_and_its_methods():
    assert {"load", "Rubric.arate", "Rated.to_polars", "Table.passed", "RubricateError"} <= OBJECTS.keys()
    assert [path.name for path in Path(rubricate.__file__).parent.glob("[!_]*.py")] == []
