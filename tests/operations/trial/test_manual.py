"""The steps in docs/precedents.md, which need files and replies that the page does not make."""

import pytest

from engine import load_config
from tests.helpers import ROOT, story, write, write_stories
from tests.manual import Reader


def miss_t2_without_precedents(call):
    """Miss t2 on two stories in three, unless the prompt has precedents."""
    output = call.output()
    if call.stage == "scorer":
        output["trifecta"]["t2"]["score"] = int("## Precedents" in call.instructions or int(call.item[1:]) % 3 == 0)
    return call.reply(output)


@pytest.mark.slow
def test_a_repeated_correction_becomes_a_released_revision(server):
    server.script = miss_t2_without_precedents
    write_stories([story(f"s{number:02}", summary=f"Agent {number} reads public mail.") for number in range(48)])
    rows = [f"s{number:02},1,sign off,desk,Public mail is unvetted input.\n" for number in range(48)]
    write("checked.csv", "id,t2,decision,author,reason\n" + "".join(rows))
    page = (ROOT / "docs" / "precedents.md").read_text("utf-8")
    reader = Reader()

    reader.follow(write("page.md", page.replace("```shell\n", "```sh\n")))

    [shown] = reader.checked
    assert "Verdict: better" in shown.text
    released = load_config(spec="my-index")
    assert (released.profile, released.spec.about.revision) == ("published", 3) and released.published.spec.precedents
