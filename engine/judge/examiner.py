"""One stage's questions: ask, check the reply, and ask for a correction."""

import json
import re
from dataclasses import dataclass, field
from functools import partial

from engine.config import Config
from engine.errors import count, shorten
from engine.expressions.functions import plain
from engine.files.strict_json import SURROGATE, JsonError, parse_json
from engine.judge.quotes import check_quotes
from engine.judge.replies import CUT_OFF, Reply, read_reply
from engine.judge.requests import BODIES, Label, Request, Turn, Work
from engine.judge.store import Store
from engine.spec.models import SchemaMismatchError, Validator
from engine.spec.rubric import Stage
from engine.spec.schemas import for_provider
from engine.trees import Tree, digest

_FENCED = re.compile(r"```(?:json)?\s*(\{.*?\})\s*```", re.DOTALL | re.IGNORECASE)
_CORRECTION = "That reply cannot be used:\n{}\nSend the whole JSON object again with these points put right."


@dataclass
class Verdict:
    """A stage's valid output, or else why there is none, with every reply on the way."""

    output: Tree | None = None
    failure: str = ""
    replies: list[tuple[Reply, bool]] = field(default_factory=list)
    """Each with whether it came from the store."""


@dataclass(frozen=True)
class _Marked:
    reply: Reply
    output: Tree | None = None
    faults: list[str] = field(default_factory=list)
    """What a correction could put right."""
    failure: str = ""


class Examiner:
    def __init__(self, config: Config, stage: Stage, endpoint: str) -> None:
        self.stage = stage
        self.instructions = config.prompt(stage)
        self.attempts: int = config.values[stage.name]["max_iterations"]
        self._settings: Tree = config.values[stage.name]
        self._api: str = config.values["api"]
        self._rubric, self._items = config.rubric, config.rubric.items
        self._quoted: bool = self._settings.get("quote_evidence", False)
        self._validator = Validator(config.rubric.reply_schema(stage, quoted=self._quoted))
        schema = for_provider(self._validator.schema)
        self._body = partial(BODIES[self._api], stage.output, schema, self.instructions, settings=self._settings)
        self._fixed_part = digest([endpoint, self._api, self._body([])])

    def ask(self, scope: Tree, store: Store, sample: int = 0, *, offline: bool) -> Work[Verdict | None]:
        """None if that would take a request, and the run is offline."""
        verdict = Verdict()
        turns = self._opening(scope, {name: plain(value(scope)) for name, value in self.stage.sees.items()})
        for attempts_left in reversed(range(self.attempts)):
            request = self._request(scope, turns, sample)
            stored = [self._mark(read_reply(answer, self._api), scope) for answer in store.find(request.label.key)]
            # An invalid reply is reused only as the way to its correction. Where a stage failed, it is asked again.
            usable = [m for m in stored if m.output is not None] or [m for m in stored if m.faults and attempts_left]
            if usable:
                marked = usable[0]
            elif offline:
                return None
            else:
                [answer] = yield [request]
                if answer.fault:
                    verdict.failure = answer.fault
                    return verdict
                marked = self._mark(read_reply(answer, self._api), scope)
            verdict.replies.append((marked.reply, bool(usable)))
            if not marked.faults:
                verdict.output, verdict.failure = marked.output, marked.failure
                return verdict
            correction = _CORRECTION.format("\n".join(f"- {fault}" for fault in marked.faults[:20]))
            turns = [*turns, ("assistant", SURROGATE.sub("\ufffd", marked.reply.text)), ("user", correction)]
        remedy = "Run again, or raise max_iterations."
        if self._api == "responses" and "{" not in marked.reply.text[:20]:
            remedy = 'If the server ignores JSON schemas here, set api = "chat".'
        faults = shorten(" ".join(marked.faults), 400)
        verdict.failure = f"no valid reply in {count(self.attempts, 'attempt')}: {faults} {remedy}"
        return verdict

    def outline(self, scope: Tree) -> Request:
        """The request as far as it is known before the stages ahead of it have run."""
        return self._request(scope, self._opening(scope, {}), 0)

    def _opening(self, scope: Tree, shown: Tree) -> list[Turn]:
        """The evidence goes as JSON, so that no text in it can pass for anything else."""
        return [("user", json.dumps({self._items.singular: scope[self._items.singular]} | shown, ensure_ascii=False))]

    def _request(self, scope: Tree, turns: list[Turn], sample: int) -> Request:
        key, item = digest([self._fixed_part, sample, turns]), scope[self._items.singular][self._items.id]
        return Request(Label(key, item, self.stage.name, sample), self._api, self._body(turns))

    def _mark(self, reply: Reply, scope: Tree) -> _Marked:
        if reply.failure:
            return _Marked(reply, failure=reply.failure)
        text = reply.text.strip()
        if not text.startswith("{") and len(blocks := _FENCED.findall(text)) == 1:
            text = blocks[0]
        try:
            output = self._validator.validate(parse_json(text))
        except JsonError as error:
            # Some servers call a truncated reply completed.
            if reply.tokens and reply.tokens.output_tokens >= self._settings["max_output_tokens"]:
                return _Marked(reply, failure=CUT_OFF)
            if not text:
                return _Marked(reply, failure="the reply holds no answer. Run again, or try another model.")
            return _Marked(reply, faults=[f"The reply is not valid JSON: {error}."])
        except SchemaMismatchError as error:
            return _Marked(reply, faults=[str(f) if f.field else f"The reply {f}" for f in error.faults])
        with_reply = scope | {self.stage.output: output} | output
        faults = [rule.message for rule in self.stage.rules if not rule.check(with_reply)]
        if self._quoted:
            faults += check_quotes(self._rubric, scope[self._items.singular], output)
        return _Marked(reply, None if faults else output, faults)
