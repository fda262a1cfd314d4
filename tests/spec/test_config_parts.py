import json
import tomllib

import pytest
from msgspec import to_builtins

from engine.spec.configs.layout import config_table
from engine.spec.configs.parts import ClockConfig, RuleConfig, Servers, StageModel, differences, merged
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from tests.helpers import write

EVERY_PART = """
write_reports = false
provider = "mine"
model = "large"
base_url = "http://127.0.0.1:1/secret-place"
api_max_retries = 0
prices.large = { input = 1.0, output = 2.0 }
columns.summary = "{body}"
scoring.trifecta_points = [0, 1, 4, 7]
clock.half_scale_points = 500.0
providers.mine = { base_url = "http://127.0.0.1:2/secret-place", key_variable = "SECRET_PLACE", omit = ["store"] }
providers.spare = {}

[writer]
base_url = "http://127.0.0.1:3/secret-place"
temperature = 0.5

[scorer]
panel = [{ model = "a" }, { model = "b", name = "second", base_url = "http://127.0.0.1:4/secret-place" }]
"""


@pytest.fixture(scope="module")
def methodology(config):
    return Methodology.of(config.spec, tomllib.loads(EVERY_PART))


def test_the_parts_hold_all_that_the_file_said_and_no_more(methodology):
    assert config_table(methodology.chosen) == tomllib.loads(EVERY_PART)
    assert config_table(methodology.config) | {"prices": {}} == methodology.values | {"prices": {}}


def test_each_key_is_in_its_own_part(methodology):
    chosen = methodology.chosen
    assert chosen.rules == RuleConfig(
        settings={"write_reports": False},
        scoring={"trifecta_points": [0, 1, 4, 7]},
        clock=ClockConfig(half_scale_points=500.0),
        columns={"summary": "{body}"},
    )
    assert (chosen.models.provider, chosen.models.model) == ("mine", "large")
    assert chosen.models.stages["writer"] == StageModel(temperature=0.5)
    assert (chosen.connection.api_max_retries, chosen.connection.providers["mine"].omit) == (0, ["store"])


def test_one_field_holds_every_address_and_key_variable(methodology):
    def mentions(part):
        return json.dumps(part).lower().replace("_", "-").count("secret-place")

    assert mentions(to_builtins(methodology.config.connection.servers)) == mentions(methodology.values) == 5
    without = config_table(methodology.chosen.with_servers(Servers()))
    assert mentions(without) == 0
    assert without["providers"] == {"mine": {"omit": ["store"]}, "spare": {}}


def test_only_the_rules_that_differ_from_the_spec_are_custom(methodology):
    assert methodology.custom_rules == RuleConfig(
        scoring={"trifecta_points": [0, 1, 4, 7]}, clock=ClockConfig(half_scale_points=500.0)
    )
    assert methodology.outside_profile.rules.scoring == {}


def test_the_differences_laid_over_the_defaults_give_the_config(config, methodology):
    changed = differences(config.config, methodology.config)
    assert changed.rules.clock == ClockConfig(half_scale_points=500.0)
    assert merged(config.config, changed).models == methodology.config.models
    assert merged(config.config, changed).rules == methodology.config.rules


def test_a_setting_of_the_spec_is_a_rule_even_under_a_name_of_the_engines():
    text = 'format = 2\ntitle = "T"\nsettings.model.default = 3\ncriteria.tone.levels = ["Curt.", "Polite."]'
    config = Methodology.of(load_spec(write("spec.toml", text)), {"model": 4}).config
    assert (config.rules.settings, config.models.model) == ({"model": 4}, None)
