"""The table's figures on two public data sets, held against pandas and SciPy."""

import json
import os
from pathlib import Path

import pytest

from engine import load_config
from tests.helpers import needs
from tests.operations.table.conftest import figures
from tests.studies import numbered_spec

pytestmark = [pytest.mark.slow, needs("REFERENCE_DATA")]


def data(*names):
    return Path(os.environ["REFERENCE_DATA"], *names)


@pytest.mark.parametrize("measured", ["Human_1", "ChatGPT_1"])
def test_means_intervals_and_paired_differences_on_hanna(cli, table, measured):
    import pandas as pd
    from scipy.stats import ttest_1samp, ttest_rel

    source = data("hanna", "people_and_models.csv")
    spec = numbered_spec(["quality"], range(1, 6), score="quality")
    frame = pd.read_csv(source)
    frame.assign(id=frame.index + 1, quality=frame["Human_1"])[["id", "quality"]].to_csv("ratings.csv", index=False)
    files = ["--input", source, "--map", "id={#}", "--ratings", "ratings.csv"]
    cli("run", "--spec", spec, *files, "--offline", "--output", "result.json")
    of = [] if measured == "Human_1" else ["--of", measured]

    rows = table("--by", "system", "--by", "criterion", *of)["rows"]
    expected = frame.groupby(["system", "criterion"])[measured]
    assert len(rows) == expected.ngroups == 66
    for row in rows:
        values = expected.get_group(tuple(row["group"].values()))
        theirs = (len(values), values.sum(), values.mean(), *ttest_1samp(values, 0).confidence_interval())
        assert [row[name] for name in ("count", "total", "mean", "low", "high")] == pytest.approx(theirs)

    paired = table("--by", "criterion", "--between", "system", "--pair-by", "prompt", "--baseline", "GPT-2", *of)
    by_system = frame.pivot(index=["criterion", "prompt"], columns="system", values=measured)
    assert len(paired["rows"]) == 60
    for (criterion, system), found in figures(paired, "difference").items():
        own, baseline = (by_system.loc[criterion][name] for name in (system, "GPT-2"))
        oracle = ttest_rel(own, baseline)
        theirs = ((own - baseline).mean(), *oracle.confidence_interval())
        assert (found["mean"], found["low"], found["high"]) == pytest.approx(theirs)
        assert found["verdict"] == "undecided" or oracle.pvalue < 0.05


def test_counts_by_domain_year_and_developer_on_the_aiid(cli, table):
    import pandas as pd

    files = data("aiid", "incidents.csv"), data("aiid", "classifications_MIT.csv")
    flags = ["--input", files[0], "--ratings", files[1], "--offline", "--output", "result.json"]
    cli("run", "--spec", "risk-taxonomy", *flags, status=1)
    frame = pd.read_csv(files[0]).merge(pd.read_csv(files[1]), left_on="incident_id", right_on="Incident ID")
    keys = {level.label: level.key for level in load_config(spec="risk-taxonomy").scoring.by_key["domain"].levels}
    expected = frame.groupby([frame["Risk Domain"].map(keys), pd.to_datetime(frame["date"]).dt.year]).size()
    counts = figures(table("--by", "domain", "--by", "year"), "count")
    assert {key: amount for key, amount in counts.items() if amount} == expected.to_dict()
    developers = frame["Alleged developer of AI system"].map(lambda cell: set(json.loads(cell))).explode()
    counts = figures(table("--by", "Alleged developer of AI system"), "count")
    assert {key: amount for key, amount in counts.items() if amount and key} == developers.value_counts().to_dict()
