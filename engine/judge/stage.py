"""One stage's conversation about one item: ask, check the reply, and ask for a correction."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from engine.domain.checklists import CHECKLIST
from engine.domain.criteria import Criterion
from engine.domain.failures import Failure, FailureKind
from engine.domain.settings import ModelSlot
from engine.errors import count, shorten
from engine.expressions.functions import plain
from engine.judge.backends import Backend
from engine.judge.bodies import BodyBuilder, Turn
from engine.judge.exchange import Deferred, Fault, Label, RawReply, Request
from engine.judge.replies.checking import CheckedReply, ReplyChecker
from engine.judge.replies.envelope import Reply, read_reply
from engine.judge.replies.strict_json import SURROGATE
from engine.spec.methodology import Methodology
from engine.spec.prompts import instructions
from engine.spec.schemas import for_provider
from engine.spec.stages import Stage
from engine.trees import Tree, digest

# Every word that is sent is part of a request's key. Changing one makes users buy their stored replies again.
_CORRECTION = "That reply cannot be used:\n{}\nSend the whole JSON object again with these points put right."
_SETTLED = "your_earlier_answers"
_FLAWS_SENT = 20


class Conversation(Struct, frozen=True):
    """A stage's valid output, or else why there is none, with every reply on the way."""

    ending: Tree | Failure
    replies: list[Reply] = []


class StageJudge:
    def __init__(
        self, methodology: Methodology, stage: Stage, slot: ModelSlot, endpoint: str, asked: Sequence[Criterion] = ()
    ) -> None:
        """`asked` are the criteria that its replies rate: by default, the spec's own."""
        asked, config = asked or methodology.spec.criteria, methodology.slots[slot]
        self.stage, self.slot = stage, slot
        self.settings = config.settings
        self.instructions = instructions(methodology.spec, stage, config, asked)
        self._provider = config.server.provider
        self._roles = methodology.spec.items
        self._checklist = methodology.spec.checklist if stage.rates else None
        self._asked = {criterion.key for criterion in asked}
        self._shows_settled = methodology.spec.limits_ratings  # else those ratings could only sway the model
        self._checker = ReplyChecker(methodology, stage, config, self.instructions, asked)
        schema = for_provider(self._checker.schema)
        self._bodies = BodyBuilder(stage.output, schema, self.instructions, self.settings, self._provider)
        self.fixed_part = digest([endpoint, self._provider.api, self._bodies.body([])])

    async def ask(self, scope: Tree, backend: Backend, sample: int, settled: Tree) -> Conversation | Deferred:
        """`settled` is the assessment of the criteria that are not asked."""
        shown = {name: plain(value(scope)) for name, value in self.stage.sees.items()}
        turns = self._opening(scope, shown | ({_SETTLED: settled} if settled and self._shows_settled else {}))
        replies: list[Reply] = []
        for attempts_left in reversed(range(self.settings.max_iterations)):
            check = self._checker_for(scope, turns, settled)
            choose = partial(_reusable, check=check, can_correct=attempts_left > 0)
            response = await backend.complete(self._request(scope, turns, sample, choose))
            if isinstance(response, Deferred):
                return response
            replies += [read_reply(raw, self._provider.api) for raw in response.failed_tries]
            if isinstance(response, Fault):
                return Conversation(self._failure(response), replies)
            checked = check(response)
            replies.append(checked.reply)
            if checked.output is not None:
                return Conversation(checked.output, replies)
            if checked.fault:
                return Conversation(self._failure(checked.fault), replies)
            correction = _CORRECTION.format("\n".join(f"- {flaw}" for flaw in checked.flaws[:_FLAWS_SENT]))
            turns = [*turns, ("assistant", SURROGATE.sub("\ufffd", checked.reply.text)), ("user", correction)]
        return Conversation(self._still_invalid(checked), replies)

    def outline(self, scope: Tree) -> Request:
        """The request as far as it is known before the stages ahead of it have run."""
        return self._request(scope, self._opening(scope, {}), 0, lambda stored: None)

    def _checker_for(self, scope: Tree, turns: list[Turn], settled: Tree) -> Callable[[RawReply], CheckedReply]:
        """It checks a reply once, however often it is asked."""
        checked: dict[RawReply, CheckedReply] = {}

        def check(raw: RawReply) -> CheckedReply:
            if raw not in checked:
                checked[raw] = self._checker.check(raw, scope, turns, settled)
            return checked[raw]

        return check

    def _opening(self, scope: Tree, shown: Tree) -> list[Turn]:
        """The evidence goes as JSON, so that no text in it can pass for anything else."""
        fields = scope[self._roles.singular]
        if checklist := self._checklist:  # without the points, so that changing those buys no new reply
            entries = [criterion for criterion in checklist.criteria_of(fields) if criterion.key in self._asked]
            shown = {CHECKLIST: {criterion.key: criterion.label for criterion in entries}} | shown
            fields = checklist.evidence_in(fields)
        return [("user", json.dumps({self._roles.singular: fields} | shown, ensure_ascii=False))]

    def _request(
        self, scope: Tree, turns: list[Turn], sample: int, choose: Callable[[Sequence[RawReply]], RawReply | None]
    ) -> Request:
        key, item = digest([self.fixed_part, sample, turns]), scope[self._roles.singular][self._roles.id]
        label, body = Label(key, item, self.stage.name, sample), self._bodies.body(turns, sample)
        return Request(label, self.slot, self._provider, self.settings, body, choose)

    def _failure(self, fault: Fault) -> Failure:
        return Failure(self.stage.name, FailureKind.PROVIDER, self.slot.named_in(fault.cause), fault.remedy)

    def _still_invalid(self, last: CheckedReply) -> Failure:
        remedy = "Run again, or raise max_iterations."
        if self._provider.structured_output == "json_schema" and "{" not in last.reply.text[:20]:
            line = f'structured_output = "prompt" under [providers.{self._provider.name}]'
            remedy = f"If the server ignores JSON schemas, name it with --provider, or set {line}."
            if self._provider.api == "responses":
                remedy = 'If the server ignores JSON schemas here, name it with --provider, or set api = "chat".'
        attempts, flaws = count(self.settings.max_iterations, "attempt"), shorten(" ".join(last.flaws), 400)
        cause = self.slot.named_in(f"no valid reply in {attempts}: {flaws}")
        return Failure(self.stage.name, FailureKind.INVALID_REPLY, cause, remedy)


def _reusable(
    stored: Sequence[RawReply], check: Callable[[RawReply], CheckedReply], can_correct: bool
) -> RawReply | None:
    """An invalid reply is reused only as the way to its correction. Where a stage failed, it is asked again."""
    valid = [raw for raw in stored if check(raw).output is not None]
    correctable = [raw for raw in stored if can_correct and check(raw).flaws]
    return next(iter(valid + correctable), None)
