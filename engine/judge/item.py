"""Take one item through the stages that are due, and put what comes back on its record."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from msgspec import UNSET, Struct
from msgspec.structs import replace

from engine.domain.criteria import Criterion, answer_from_json
from engine.domain.failures import Failure, FailureKind
from engine.domain.items import Item, ReplacedOutput
from engine.domain.outcomes import Entry
from engine.domain.ratings import MAX_SAMPLES, ModelRater
from engine.domain.settings import ModelSlot
from engine.domain.usage import Attempt, MemberUsage, Totals, Usage
from engine.editions.derivation import assessment_of, current_basis, derive, stage_scope
from engine.editions.rounds import RatingTask, last_asked_anew, new_round, rating_task, with_answers, without_output
from engine.errors import ExpressionError, RubricateError
from engine.judge.backends import Backend
from engine.judge.cost.prices import Prices
from engine.judge.exchange import Deferred, Request
from engine.judge.replies.envelope import Reply
from engine.judge.stage import Conversation, StageJudge
from engine.judge.tasks import finish_all
from engine.spec.methodology import Methodology
from engine.spec.stages import Stage
from engine.trees import Tree


class Progress(Struct, frozen=True):
    entry: Entry
    deferred: list[Request] = []
    """What it waits for. With none, it is finished."""


class ItemJudge:
    """Good for one run, whose replies it counts."""

    def __init__(
        self,
        methodology: Methodology,
        addresses: Mapping[ModelSlot, str],
        repeats: int,
        prices: Mapping[ModelSlot, Prices],
    ) -> None:
        self._methodology = methodology
        self._addresses = addresses
        self.stages = {stage.name: self._judges(stage) for stage in methodology.spec.stages}
        """A judge for each stage, or for each member of its panel."""
        _require_distinct(self.stages[methodology.spec.rating_stage.name])
        self._by_criteria: dict[tuple[str, ...], list[StageJudge]] = {}
        self._repeats = repeats
        self._prices = prices
        self._bought: list[Attempt] = []
        self._reused: list[Attempt] = []

    def usage(self, lost_requests: int) -> Usage:
        total = Totals.of(self._bought + self._reused)
        members = {
            each.name: MemberUsage(_totals_of(each.name, self._bought), _totals_of(each.name, self._reused))
            for each in self._methodology.panel
        }
        return Usage(Totals.of(self._bought), Totals.of(self._reused), total, lost_requests, members)

    def judges_for(self, stage: str, item: Item, alone: tuple[str, ...] = ()) -> list[StageJudge]:
        """The rating stage's reply has a field for each criterion that the item brings, or for those asked `alone`."""
        rubric = self._methodology.spec
        if not (stage == rubric.rating_stage.name and (rubric.checklist or alone)):
            return self.stages[stage]
        asked = [criterion for criterion in rubric.criteria_for(item.fields) if not alone or criterion.key in alone]
        if (keys := tuple(criterion.key for criterion in asked)) not in self._by_criteria:
            self._by_criteria[keys] = self._judges(rubric.rating_stage, asked)
        return self._by_criteria[keys]

    def _judges(self, stage: Stage, asked: Sequence[Criterion] = ()) -> list[StageJudge]:
        slots = (config.slot for config in self._methodology.slots_of(stage.name))
        return [StageJudge(self._methodology, stage, slot, self._addresses[slot], asked) for slot in slots]

    def scope(self, entry: Entry) -> Tree:
        """A stage that is asked again sees what it would if it had never been asked."""
        outputs, due = entry.outcome.outputs, entry.outcome.due
        if due and (stage := self.stages[due[0]][0].stage).output in outputs:
            calculation = None if stage.rates else entry.outcome.calculation
            others = {name: output for name, output in outputs.items() if name != stage.output}
            return stage_scope(self._methodology, entry.item, others, calculation)
        return stage_scope(self._methodology, entry.item, outputs, entry.outcome.calculation)

    async def advance(self, entry: Entry, backend: Backend, *, offline: bool) -> Progress:
        """Offline, a deferred request will never be answered, so the item does not wait for it."""
        asked: set[str] = set()
        while name := next((name for name in entry.outcome.due if name not in asked), None):
            asked.add(name)
            rates = self.stages[name][0].stage.rates
            question = (
                rating_task(entry, self._methodology, self._repeats) if rates else RatingTask(entry.item, (), [0])
            )
            judges = self.judges_for(name, entry.item, question.criteria)
            try:
                endings = await self._ask(judges, entry, question, backend)
            except ExpressionError as error:
                entry = self._failed(entry, Failure(name, FailureKind.ARITHMETIC, error.cause, error.remedy))
                continue
            conversations = [ending for ending in endings if isinstance(ending, Conversation)]
            if len(conversations) == len(endings):
                entry = derive(self._recorded(entry, question, judges, conversations), self._methodology)
            elif not offline:
                return Progress(entry, [ending.request for ending in endings if isinstance(ending, Deferred)])
            else:
                entry = self.left_offline(entry, stored_samples=len(conversations))
        return Progress(entry)

    async def _ask(
        self, judges: Sequence[StageJudge], entry: Entry, question: RatingTask, backend: Backend
    ) -> list[Conversation | Deferred]:
        item, scope, settled = entry.item, self.scope(entry), {}
        if question.criteria:
            others = [each for each in self._methodology.spec.criteria if each.key not in question.criteria]
            settled = assessment_of(others, entry.outcome.current.ratings)

        async def ask(sample: int) -> Conversation | Deferred:
            repeat, member = divmod(sample, len(judges))
            judge = judges[member]
            ending = await judge.ask(scope, backend, repeat, settled)
            if isinstance(ending, Conversation) and self._is_on_record(ending, judge, question):
                # To rate again is to want another reply, so it takes a sample number that the item has not had.
                return await judge.ask(scope, backend, repeat + _unused_sample(item, judge.stage), settled)
            return ending

        return await finish_all(map(ask, question.samples))

    def _is_on_record(self, conversation: Conversation, judge: StageJudge, question: RatingTask) -> bool:
        """The store has given a judgement that the item has had before."""
        item, output, rubric = question.item, conversation.ending, self._methodology.spec
        if isinstance(output, Failure) or not conversation.replies[-1].reused or question.criteria:
            return False
        if not (stage := judge.stage).rates:
            return stage in rubric.earlier_stages and ReplacedOutput(stage.name, output) in item.replaced
        model, anew = conversation.replies[-1].model, last_asked_anew(item)
        said = {
            (each.criterion, each.answer, each.rationale)
            for each in item.ratings
            if isinstance(each.rater, ModelRater) and each.rater.model == model and each.round < anew
        }
        cells = ((criterion.key, criterion.cell_in(output)) for criterion in rubric.criteria_for(item.fields))
        return all((key, answer_from_json(cell["score"]), cell["rationale"]) in said for key, cell in cells)

    def left_offline(self, entry: Entry, stored_samples: int = 0) -> Entry:
        """With no reply for the stage that is due. Prose is then skipped, and any other stage fails, unless it has."""
        if entry.outcome.calculation or not entry.outcome.due or entry.outcome.current.ratings or entry.item.failure:
            return entry
        samples = new_round(self._methodology, self._repeats).samples
        lack = f"only {stored_samples} of {samples} samples are stored" if stored_samples else "no ratings"
        cause, remedy = f"{lack}, and the run is offline.", "Use --ratings, or drop --offline."
        return self._failed(entry, Failure(entry.outcome.due[0], FailureKind.OFFLINE, cause, remedy))

    def _failed(self, entry: Entry, failure: Failure) -> Entry:
        return derive(replace(entry.item, failure=failure), self._methodology)

    def _recorded(
        self, entry: Entry, question: RatingTask, judges: Sequence[StageJudge], conversations: Sequence[Conversation]
    ) -> Item:
        stage, item, valid, failures = judges[0].stage, question.item, {}, dict[ModelSlot, Failure]()
        for sample, conversation in zip(question.samples, conversations, strict=True):
            judge = judges[sample % len(judges)]
            item = self._with_replies(item, judge, conversation.replies)
            if isinstance(conversation.ending, Failure):
                failures.setdefault(judge.slot, conversation.ending)
            else:
                valid[sample] = _rater(judge, conversation), conversation.ending
        item = replace(item, failure=_joined(list(failures.values())))
        if stage.rates:
            return with_answers(item, valid, self._methodology)
        if not valid:
            return item
        item, by_people = without_output(item, stage.name, stage.output), item.edited_fields(stage.name)
        output = {name: by_people.get(name, value) for name, value in valid[0][1].items()}
        item = replace(item, outputs={**item.outputs, stage.output: output})
        if basis := current_basis(entry.outcome.answers, entry.outcome.calculation):
            item = replace(item, written_for={**item.written_for, stage.name: basis})
        return item

    def _with_replies(self, item: Item, judge: StageJudge, replies: Sequence[Reply]) -> Item:
        name, slot = judge.stage.name, judge.slot
        attempts = [self._prices[slot].attempt(reply, slot, judge.settings.model) for reply in replies]
        for reply, attempt in zip(replies, attempts, strict=True):
            (self._reused if reply.reused else self._bought).append(attempt)
        return replace(
            item,
            runs={**item.runs, name: [*item.runs.get(name, []), *(reply.run for reply in replies if reply.run)]},
            attempts=(*item.attempts, *attempts),
        )


def _require_distinct(members: Sequence[StageJudge]) -> None:
    for first, second in combinations(members, 2):
        if first.fixed_part == second.fixed_part:
            cause = f"the panel's {first.slot.member} and {second.slot.member} would be sent the same requests"
            raise RubricateError(f"{cause}, so one reply would count twice. Remove one, or use --repeats.")


def _rater(judge: StageJudge, conversation: Conversation) -> ModelRater:
    return ModelRater(conversation.replies[-1].model, judge.slot.member or UNSET)


def _totals_of(member: str, attempts: Sequence[Attempt]) -> Totals:
    return Totals.of([attempt for attempt in attempts if attempt.member == member])


def _joined(failures: Sequence[Failure]) -> Failure | None:
    """One that tells of every member that failed."""
    if not failures:
        return None
    return replace(
        failures[0],
        cause=" Also ".join(each.cause for each in failures),
        remedy=" ".join(dict.fromkeys(each.remedy for each in failures)),
    )


def _unused_sample(item: Item, stage: Stage) -> int:
    """Beyond any that the stage had been asked for. A panel's depends only on its round, to be found again later."""
    anew = last_asked_anew(item) if stage.rates else len(item.rounds)
    if stage.rates and item.asking(anew).panel:
        return MAX_SAMPLES * anew
    return item.repeats + sum(each.samples for each in item.rounds[: max(anew - 1, 0)]) + len(item.replaced)
