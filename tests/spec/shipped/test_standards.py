"""The shipped standards, held to implementations and data that are not ours."""

import csv
import json
import os
import subprocess
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from cvss import CVSS3

from tests.helpers import needs, read_sheet, write, write_sheet

METRICS = {"av": "NALP", "ac": "LH", "pr": "NLH", "ui": "NR", "s": "UC", "c": "HLN", "i": "HLN", "a": "HLN"}
ASK_SSVC = """
import json
from ssvc.decision_tables.cisa.cisa_coordinate_dt import LATEST as table
names = {key: {value.key: value.name for value in point.values} for key, point in table.decision_points.items()}
print(json.dumps([[names[key][value] for key, value in row.items()] for row in table.mapping]))
"""


def rated(run, spec, rows):
    """Run a spec on these rows of ratings, and return each item's calculation by its id."""
    items = write("items.json", json.dumps([{"id": row["id"]} for row in rows]))
    result = run(items, "--spec", spec, "--ratings", write_sheet("ratings.csv", rows), "--offline")
    assert result["methodology_profile"] == "published"
    return {record["vulnerability"]["id"]: record["calculation"] for record in result["vulnerabilities"]}


@pytest.mark.slow
def test_cvss_on_every_vector(run):
    rows = [dict(zip(METRICS, letters, strict=True)) for letters in product(*METRICS.values())]
    vectors = ["CVSS:3.1/" + "/".join(f"{key.upper()}:{letter}" for key, letter in row.items()) for row in rows]
    found = rated(run, "cvss31", [{"id": vector} | row for vector, row in zip(vectors, rows, strict=True)])
    assert len(found) == 2592
    assert {vector: (each["base_score"], each["severity"], each["vector"]) for vector, each in found.items()} == {
        vector: (float((oracle := CVSS3(vector)).base_score), oracle.severities()[0], vector) for vector in vectors
    }


@pytest.mark.slow
@needs("SSVC_PYTHON")
def test_ssvc_on_every_row(run):
    table = json.loads(subprocess.check_output([os.environ["SSVC_PYTHON"], "-c", ASK_SSVC]))
    columns = ["Exploitation", "Automatable", "Technical Impact", "Mission and Well-Being"]
    found = rated(run, "ssvc", [{"id": str(row[:4])} | dict(zip(columns, row, strict=False)) for row in table])
    assert len(found) == 36
    assert found == {str(row[:4]): {"decision": row[4]} for row in table}


@needs("REFERENCE_DATA")
def test_the_risk_taxonomy_counts_as_the_incident_database_does(run, cli):
    labels = Path(os.environ["REFERENCE_DATA"]) / "aiid/classifications_MIT.csv"
    rows = list(csv.DictReader(labels.read_text("utf-8").splitlines()))
    items = write("items.json", json.dumps([{"id": row["Incident ID"]} for row in rows]))
    result = run(items, "--spec", "risk-taxonomy", "--ratings", labels, "--offline", "--report", "sheet.csv")
    assert (len(result["incidents"]), result["incidents"][0]["calculation"]) == (869, {})
    printed = " ".join(run.printed.split())
    for column, key in (("Risk Domain", "domain"), ("Entity", "entity"), ("Intent", "intent"), ("Timing", "timing")):
        counts = Counter(row[column] for row in rows)
        assert all(f" {label} {amount} " in printed for label, amount in counts.items())
        assert sorted(Counter(row[key] for row in read_sheet("sheet.csv")).values()) == sorted(counts.values())
