"""Hold a reply to its stage's schema and rules."""

import re

from msgspec import Struct

from engine.files.strict_json import JsonError, parse_json
from engine.judge.exchange import Fault, FaultKind, RawReply
from engine.judge.replies.envelope import CUT_OFF, Reply, read_reply
from engine.judge.replies.quotes import check_quotes
from engine.spec.methodology import Methodology
from engine.spec.models import SchemaMismatchError, Validator
from engine.spec.stages import Stage
from engine.trees import Tree

_FENCED = re.compile(r"```(?:json)?\s*(\{.*?\})\s*```", re.DOTALL | re.IGNORECASE)
_EMPTY = Fault(FaultKind.FAILS_ITEM, "the reply holds no answer.", "Run again, or try another model.")


class CheckedReply(Struct, frozen=True):
    """It has exactly one of an output, flaws and a fault."""

    reply: Reply
    output: Tree | None = None
    flaws: list[str] = []
    """What a correction could put right. These words are sent, so they are part of a request's key."""
    fault: Fault | None = None


class ReplyChecker:
    def __init__(self, methodology: Methodology, stage: Stage) -> None:
        self._rubric = methodology.spec
        self._stage = stage
        self._api = methodology.connection.api
        self._settings = methodology.stage_settings[stage.name]
        self.schema = self._rubric.reply_schema(stage, quoted=self._settings.quote_evidence)
        self._validator = Validator(self.schema)

    def check(self, raw: RawReply, scope: Tree) -> CheckedReply:
        reply = read_reply(raw, self._api)
        if reply.fault:
            return CheckedReply(reply, fault=reply.fault)
        text = reply.text.strip()
        if not text.startswith("{") and len(blocks := _FENCED.findall(text)) == 1:
            text = blocks[0]
        try:
            output = self._validator.validate(parse_json(text))
        except JsonError as error:
            # Some servers call a truncated reply completed.
            if reply.tokens and reply.tokens.output_tokens >= self._settings.max_output_tokens:
                return CheckedReply(reply, fault=CUT_OFF)
            if not text:
                return CheckedReply(reply, fault=_EMPTY)
            return CheckedReply(reply, flaws=[f"The reply is not valid JSON: {error}."])
        except SchemaMismatchError as error:
            return CheckedReply(
                reply, flaws=[str(each) if each.field else f"The reply {each}" for each in error.faults]
            )
        with_reply = scope | {self._stage.output: output} | output
        flaws = [rule.message for rule in self._stage.rules if not rule.check(with_reply)]
        if self._settings.quote_evidence:
            flaws += check_quotes(self._rubric, scope[self._rubric.items.singular], output)
        return CheckedReply(reply, None if flaws else output, flaws)
