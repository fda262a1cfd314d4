"""Holds one stage's conversation about one item: it asks, checks the reply, and asks for a correction if need be.

In this package, a correction is a follow-up message that lists a reply's flaws for the model to mend. It is not a
person's correction of a rating.
"""

import json
from collections.abc import Callable, Iterable, Sequence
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
from engine.judge.exchange import Deferred, Fault, RawReply, Request, RequestId
from engine.judge.replies.checking import CheckedReply, ReplyChecker
from engine.judge.replies.envelope import Reply, read_reply
from engine.judge.replies.strict_json import SURROGATE
from engine.options import Option
from engine.spec.methodology import Methodology
from engine.spec.prompts import instructions
from engine.spec.schemas import for_provider
from engine.spec.stages import Stage
from engine.trees import Tree, digest

# Every word that is sent is part of a request's key. Changing one makes users buy their stored replies again.
_CORRECTION = "That reply cannot be used:\n{}\nSend the whole JSON object again with these points put right."
_SETTLED = "your_earlier_answers"
_MAX_FLAWS_SENT = 20


class Conversation(Struct, frozen=True):
    """How a stage's conversation about an item ended, with every reply on the way."""

    result: Tree | Failure
    """This is the stage's valid output, or the reason why there is none."""
    replies: list[Reply] = []


class StageJudge:
    """Asks one model for one stage's output, for any number of items."""

    def __init__(
        self, methodology: Methodology, stage: Stage, slot: ModelSlot, endpoint: str, asked: Sequence[Criterion] = ()
    ) -> None:
        """Prepare the stage's prompt and schema. `asked` are the criteria to rate: by default, the spec's criteria."""
        asked, config = asked or methodology.spec.criteria, methodology.slots[slot]
        self.stage, self.slot = stage, slot
        self.settings = config.settings
        self.instructions = instructions(methodology, stage, config, asked)
        self._provider = config.server.provider
        self._roles, self._shown = methodology.spec.items, methodology.shown
        self._checklist = methodology.spec.checklist if stage.rates else None
        self._asked = {criterion.key for criterion in asked}
        self._shows_settled = methodology.spec.limits_ratings  # otherwise, earlier answers could only sway the model
        self._checker = ReplyChecker(methodology, stage, config, self.instructions, asked)
        schema = for_provider(self._checker.schema)
        plain_bodies = BodyBuilder(stage.output, schema, self.instructions, self.settings, self._provider)
        self.bodies = plain_bodies.fitted_to_server()
        self.setup_digest = digest([endpoint, self._provider.api, plain_bodies.body([])])
        """This digest covers all that the judge's requests share: the address, the prompt and the settings."""

    async def ask(self, scope: Tree, backend: Backend, sample: int, settled: Tree) -> Conversation | Deferred:
        """Ask about the item in `scope` until a reply is valid, a fault or deferral comes, or the attempts run out.

        `settled` holds the item's ratings on the criteria that are not asked, in a reply's layout. The model is shown
        them only if the spec has conditions or rules on its ratings.
        """
        shown = self.values_seen(scope, self.stage.sees)
        if settled and self._shows_settled:
            shown[_SETTLED] = settled
        turns = self.opening_turns(scope, shown)
        replies: list[Reply] = []
        for attempts_left in reversed(range(self.settings.max_iterations)):
            check = self._cached_checker(scope, turns, settled)
            choose = partial(_reusable_reply, check=check, can_correct=attempts_left > 0)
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
            correction = _CORRECTION.format("\n".join(f"- {flaw}" for flaw in checked.flaws[:_MAX_FLAWS_SENT]))
            turns = [*turns, Turn("assistant", SURROGATE.sub("\ufffd", checked.reply.text)), Turn("user", correction)]
        return Conversation(self._invalid_reply_failure(checked), replies)

    def draft_request(self, scope: Tree, sample: int = 0) -> Request:
        """Return the request as far as it is known before the earlier stages have run, for an estimate to price."""
        return self._request(scope, self.opening_turns(scope, {}), sample, lambda stored: None)

    def _cached_checker(self, scope: Tree, turns: list[Turn], settled: Tree) -> Callable[[RawReply], CheckedReply]:
        """Return a function that checks a reply to these turns, and remembers the verdict on each reply."""
        checked: dict[RawReply, CheckedReply] = {}

        def check(raw: RawReply) -> CheckedReply:
            if raw not in checked:
                checked[raw] = self._checker.check(raw, scope, turns, settled)
            return checked[raw]

        return check

    def values_seen(self, scope: Tree, names: Iterable[str]) -> Tree:
        """Return the values of these entries of the stage's `sees`. Their formulas cannot read a hidden field."""
        in_view = scope | {self._roles.singular: self._shown.of(scope[self._roles.singular])}
        return {name: plain(self.stage.sees[name](in_view)) for name in names}

    def opening_turns(self, scope: Tree, shown: Tree) -> list[Turn]:
        """Return the first message, which holds the item's shown fields and whatever else the stage sees.

        It is JSON, so that no text in the evidence can pass for anything else.
        """
        fields = self._shown.of(scope[self._roles.singular])
        if checklist := self._checklist:  # without the points, so that changing those buys no new reply
            entries = [criterion for criterion in checklist.criteria_of(fields) if criterion.key in self._asked]
            shown = {CHECKLIST: {criterion.key: criterion.label for criterion in entries}} | shown
            fields = {name: value for name, value in fields.items() if name != checklist.field}
        return [Turn("user", json.dumps({self._roles.singular: fields} | shown, ensure_ascii=False))]

    def _request(
        self, scope: Tree, turns: list[Turn], sample: int, choose: Callable[[Sequence[RawReply]], RawReply | None]
    ) -> Request:
        """Build the request for these turns, with the key that its replies are stored under."""
        key = digest([self.setup_digest, sample, turns])
        item_id = scope[self._roles.singular][self._roles.id]
        request_id = RequestId(key, item_id, self.stage.name, sample)
        body = self.bodies.body(turns, sample)
        prefix = self.setup_digest if self.bodies.is_cached else ""
        cut_in = partial(self._checker.cut_in, turns=turns)
        return Request(request_id, self.slot, self.bodies.provider, self.settings, body, prefix, choose, cut_in)

    def _failure(self, fault: Fault) -> Failure:
        """Turn a fault into the failure that goes on the item's record."""
        return Failure(self.stage.name, FailureKind.PROVIDER, self.slot.named_in(fault.cause), fault.remedy)

    def _invalid_reply_failure(self, last: CheckedReply) -> Failure:
        """Return the failure of a stage that used all of its attempts and got no valid reply."""
        remedy = "Run again, or raise max_iterations."
        if self._provider.structured_output == "json_schema" and "{" not in last.reply.text[:20]:
            line = f'structured_output = "prompt" under [providers.{self._provider.name}]'
            remedy = f"If the server ignores JSON schemas, name it with {Option.PROVIDER}, or set {line}."
            if self._provider.api == "responses":
                remedy = (
                    f'If the server ignores JSON schemas here, name it with {Option.PROVIDER}, or set api = "chat".'
                )
        attempts, flaws = count(self.settings.max_iterations, "attempt"), shorten(" ".join(last.flaws), 400)
        cause = self.slot.named_in(f"no valid reply in {attempts}: {flaws}")
        return Failure(self.stage.name, FailureKind.INVALID_REPLY, cause, remedy)


def _reusable_reply(
    stored: Sequence[RawReply], check: Callable[[RawReply], CheckedReply], can_correct: bool
) -> RawReply | None:
    """Return the first valid stored reply, or else, if `can_correct`, the first with flaws to correct, or else None.

    Reusing a flawed reply leads to its correction, which may be stored too. On the last attempt none is reused, so a
    stage that failed in an earlier run gets a new reply.
    """
    valid = [raw for raw in stored if check(raw).output is not None]
    correctable = [raw for raw in stored if can_correct and check(raw).flaws]
    return next(iter(valid + correctable), None)
