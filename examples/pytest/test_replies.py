"""Fail a test run when a chatbot's replies get worse. A model grades them, so this needs a key and costs money.

Replies that have not changed are graded from the store, at no cost. Keep `.rubricate/` between CI runs.
"""

import rubricate

RUBRIC = rubricate.load(
    {
        "title": "Help desk",
        "criteria": {"helpfulness": {"levels": ["It does not help.", "It helps in part.", "It solves the problem."]}},
        "calculation": {"score": "helpfulness"},
    }
)
REPLIES = {
    "Where is my parcel?": "It left us on Monday. You can follow it under Orders, and it should arrive by Friday.",
    "Why was I charged twice?": "One charge is a hold, which your bank releases in three days. If not, we refund it.",
    "How do I reset my password?": "Choose Forgot password on the sign-in page, and follow the link that we send you.",
}


def chatbot(question):
    """Stand in for the system under test. Call your own here."""
    return REPLIES[question]


def test_the_replies_are_helpful():
    rows = [{"question": question, "reply": chatbot(question)} for question in REPLIES]
    table = RUBRIC.rate(rows, max_cost=1).table(require="mean >= 1.5", worst=3)
    assert table.passed, str(table)
