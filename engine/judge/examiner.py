"""One stage's questions: ask, check the reply, and ask for a correction."""

import json
import re
from dataclasses import dataclass, field

from engine.config import Config
from engine.errors import shorten
from engine.expressions.functions import plain
from engine.files.strict_json import SURROGATE, JsonError, parse_json
from engine.judge.replies import CUT_OFF, Reply, read_reply
from engine.judge.requests import APIS, Request, Turn, Work
from engine.spec.models import Shape, ShapeError
from engine.spec.rubric import Stage
from engine.spec.schemas import for_provider
from engine.trees import Tree

_FENCED = re.compile(r"^```(?:json)?\s*(.*?)```$", re.DOTALL | re.IGNORECASE | re.MULTILINE)
_CORRECTION = "That reply cannot be used:\n{}\nSend the whole JSON object again with these points put right."


@dataclass
class Verdict:
    """A stage's valid output, or else why there is none, with every reply on the way."""

    output: Tree | None = None
    failure: str = ""
    replies: list[Reply] = field(default_factory=list)


@dataclass(frozen=True)
class _Marked:
    reply: Reply
    output: Tree | None = None
    faults: list[str] = field(default_factory=list)
    """What a correction could put right."""
    failure: str = ""


class Examiner:
    def __init__(self, config: Config, stage: Stage) -> None:
        self.stage = stage
        self.settings: Tree = config.values[stage.name]
        self.instructions = config.prompt(stage)
        self._api: str = config.values["api"]
        self._item_name = config.rubric.items.singular
        self._shape = Shape(config.rubric.reply_schema(stage), stage.output)
        self._wire_schema = for_provider(self._shape.schema)

    def opening(self, scope: Tree) -> list[Turn]:
        """The evidence goes as JSON, so that no text in it can pass for anything else."""
        shown = {name: plain(value(scope)) for name, value in self.stage.sees.items()}
        return [("user", json.dumps({self._item_name: scope[self._item_name]} | shown, ensure_ascii=False))]

    def request(self, turns: list[Turn]) -> Request:
        path, build = APIS[self._api]
        body = build(self.stage.output, self._wire_schema, self.instructions, turns, self.settings)
        return Request(self.stage.name, path, body)

    def ask(self, scope: Tree) -> Work[Verdict]:
        verdict, turns, attempts = Verdict(), self.opening(scope), self.settings["max_iterations"]
        for _ in range(attempts):
            [answer] = yield [self.request(turns)]
            if answer.fault:
                verdict.failure = answer.fault
                return verdict
            marked = self._mark(read_reply(answer.body, self._api), scope)
            verdict.replies.append(marked.reply)
            if not marked.faults:
                verdict.output, verdict.failure = marked.output, marked.failure
                return verdict
            correction = _CORRECTION.format("\n".join(f"- {fault}" for fault in marked.faults[:20]))
            turns = [*turns, ("assistant", SURROGATE.sub("\ufffd", marked.reply.text)), ("user", correction)]
        remedy = "Run again, or raise max_iterations."
        if self._api == "responses" and "{" not in marked.reply.text[:20]:
            remedy = 'If the server ignores JSON schemas here, set api = "chat".'
        verdict.failure = f"no valid reply in {attempts} attempt(s): {shorten(' '.join(marked.faults), 400)} {remedy}"
        return verdict

    def _mark(self, reply: Reply, scope: Tree) -> _Marked:
        if reply.failure:
            return _Marked(reply, failure=reply.failure)
        text = reply.text.strip()
        if not text.startswith("{") and len(blocks := _FENCED.findall(text)) == 1:
            text = blocks[0]
        try:
            output = self._shape.validate(parse_json(text))
        except JsonError as error:
            # Some servers call a truncated reply completed.
            if reply.output_tokens >= self.settings["max_output_tokens"]:
                return _Marked(reply, failure=CUT_OFF)
            if not text:
                return _Marked(reply, failure="the reply holds no answer. Run again, or try another model.")
            return _Marked(reply, faults=[f"The reply is not valid JSON: {error}."])
        except ShapeError as error:
            return _Marked(reply, faults=[f"{name or 'The reply'} {cause}" for name, cause in error.faults])
        scope = scope | {self.stage.output: output} | output
        faults = [rule.message for rule in self.stage.rules if not rule.check(scope)]
        return _Marked(reply, None if faults else output, faults)
