"""The keyboard's way through a review, in a second browser."""

import pytest

from tests.report.windows import FIREFOX, firefox
from tests.review.running import lines_of

pytestmark = pytest.mark.slow

ENTER = "\ue007"


@pytest.mark.skipif(not FIREFOX, reason="no Firefox on PATH")
def test_a_rating_a_correction_and_other_rules(review, countdown, tmp_path):
    waiting = pytest.importorskip("marionette_driver.wait")
    running = review(countdown)
    with firefox(tmp_path) as driver:

        def press(keys, until):
            driver.actions.sequence("key", "keyboard").send_keys(keys).perform()
            waiting.Wait(driver, 15).until(lambda _: until in driver.execute_script("return document.body.innerText"))

        driver.navigate(running.address)
        press("n", "Who is reviewing?")
        press(f"Ann{ENTER}11000001{ENTER}", "Case shaky")
        press("1", "was 3, NOTABLE")
        press(f"{ENTER}It did.{ENTER}t", "Try other rules")
        driver.find_element("css selector", "[data-rule='scoring.trifecta_points[3]']").send_keys("0")
        press("", "The config")
    acts = lines_of("edition2.review.jsonl")[1:]
    assert [(act["id"], len(act["ratings"]), act.get("reason")) for act in acts] == [
        ("broken", 8, None),
        ("shaky", 1, "It did."),
    ]
