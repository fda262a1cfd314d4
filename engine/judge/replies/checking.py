"""Hold a reply to its stage's schema and rules."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from engine.domain.criteria import Criterion
from engine.files.strict_json import JsonError
from engine.judge.bodies import Turn
from engine.judge.exchange import Fault, FaultKind, RawReply
from engine.judge.replies.answers import answers_in, is_json
from engine.judge.replies.cut_prompts import PromptMeasure
from engine.judge.replies.envelope import CUT_OFF, Reply, read_reply
from engine.judge.replies.quotes import check_quotes
from engine.judge.replies.ratings import settle_answers
from engine.judge.replies.strict_json import parse_reply
from engine.judge.replies.tokens import Tokens
from engine.scoring.answers import assessed_answers
from engine.spec.methodology import Methodology, SlotConfig
from engine.spec.models import SchemaMismatchError, Validator
from engine.spec.replies import reply_schema, stored_answer
from engine.spec.stages import Stage
from engine.trees import Tree, overlay

_SEVERAL_ANSWERS = "The reply holds more than one answer, and they differ. Give exactly one."
_WIDEN_THE_CONTEXT = "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or shorten the item."
_EMPTY = Fault(FaultKind.FAILS_ITEM, "the reply holds no answer.", "Run again, or try another model.")


class CheckedReply(Struct, frozen=True):
    """It has exactly one of an output, flaws and a fault."""

    reply: Reply
    output: Tree | None = None
    flaws: list[str] = []
    """What a correction could put right. These words are sent, so they are part of a request's key."""
    fault: Fault | None = None


class ReplyChecker:
    def __init__(
        self, methodology: Methodology, stage: Stage, config: SlotConfig, instructions: str, asked: Sequence[Criterion]
    ) -> None:
        self._asked = asked
        self._rubric = methodology.spec
        self._stage = stage
        self._provider = config.server.provider
        self._prompt = PromptMeasure(instructions, is_known_to_cut=bool(self._provider.cuts_prompts))
        self._settings = config.settings
        self._scoring = methodology.scoring
        schema = partial(reply_schema, self._rubric, stage, quoted=self._settings.quote_evidence, asked=asked)
        self.schema = schema()
        self._validator = Validator(schema(answer=stored_answer))

    def check(self, raw: RawReply, scope: Tree, turns: Sequence[Turn], settled: Tree) -> CheckedReply:
        """`settled` is the assessment of the criteria that were not asked."""
        reply = read_reply(raw, self._provider.api)
        if reply.tokens and self._prompt.was_cut(reply.tokens, [text for _, text in turns]):
            return CheckedReply(reply, fault=self._prompt_cut(reply.tokens))
        if reply.fault:
            return CheckedReply(reply, fault=reply.fault)
        text = reply.text.strip()
        if not is_json(text):
            # Some servers call a truncated reply completed. What looks like its answer may be a draft.
            if reply.tokens and reply.tokens.output_tokens >= self._settings.max_output_tokens:
                return CheckedReply(reply, fault=CUT_OFF)
            if not text:
                return CheckedReply(reply, fault=_EMPTY)
            text, *others = answers_in(text, self.schema["properties"], evidence=turns[0][1]) or [text]
            if others:
                return CheckedReply(reply, flaws=[_SEVERAL_ANSWERS])
        try:
            output = self._validator.validate(parse_reply(text))
        except JsonError as error:
            return CheckedReply(reply, flaws=[f"The reply is not valid JSON: {error}."])
        except SchemaMismatchError as error:
            return CheckedReply(
                reply, flaws=[str(each) if each.field else f"The reply {each}" for each in error.faults]
            )
        flaws = self._flaws(output, scope, settled)
        return CheckedReply(reply, None if flaws else output, flaws)

    def _flaws(self, output: Tree, scope: Tree, settled: Tree) -> list[str]:
        scoring, is_worded = self._scoring, self._stage.rates and not self._rubric.is_numeric
        if is_worded and (flaws := settle_answers([each for each in self._asked if not each.is_from_item], output)):
            return flaws
        worded = overlay(settled, output) if settled else output
        if is_worded:
            if flaws := scoring.misapplied(assessed_answers(scoring.criteria, worded)):
                return flaws
            worded = scoring.worded_assessment(worded)
        with_reply = scope | {self._stage.output: worded} | worded
        flaws = [rule.message for rule in self._stage.rules if not rule.check.holds(with_reply)]
        if self._settings.quote_evidence:
            flaws += check_quotes(self._rubric, scope[self._rubric.items.singular], output, self._asked)
        return flaws

    def _prompt_cut(self, tokens: Tokens) -> Fault:
        cause = f"the server cut the prompt to {tokens.input_tokens:,} tokens, so the model did not see all of it."
        return Fault(FaultKind.FAILS_ITEM, cause, self._provider.cuts_prompts or _WIDEN_THE_CONTEXT)
