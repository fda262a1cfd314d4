"""Take one item through the stages that are due, and put what comes back on its record."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from engine.domain.criteria import answer_from_json
from engine.domain.failures import Failure, FailureKind
from engine.domain.items import Item, Replaced
from engine.domain.outcomes import Entry
from engine.domain.ratings import ModelRater
from engine.domain.usage import Attempt, Totals, Usage
from engine.editions.derivation import assessment_of, current_basis, derive, stage_scope
from engine.editions.rounds import Question, answered, question_for, without_output
from engine.errors import ExpressionError
from engine.judge.backends import Backend
from engine.judge.cost.prices import Prices
from engine.judge.exchange import Deferred, Request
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
        self, methodology: Methodology, addresses: Mapping[str, str], repeats: int, prices: Mapping[str, Prices]
    ) -> None:
        """`addresses` and `prices` are by stage."""
        self.stages = {
            each.name: StageJudge(methodology, each, addresses[each.name]) for each in methodology.spec.stages
        }
        self._methodology = methodology
        self._addresses = addresses
        self._by_criteria: dict[tuple[str, ...], StageJudge] = {}
        self._repeats = repeats
        self._prices = prices
        self._bought: list[Attempt] = []
        self._reused: list[Attempt] = []

    def usage(self, lost_requests: int) -> Usage:
        total = Totals.of(self._bought + self._reused)
        return Usage(Totals.of(self._bought), Totals.of(self._reused), total, lost_requests)

    def samples(self, stage: Stage) -> range:
        return range(self._repeats if stage.rates else 1)

    def judge_for(self, stage: str, item: Item, alone: tuple[str, ...] = ()) -> StageJudge:
        """The rating stage's reply has a field for each criterion that the item brings, or for those asked `alone`."""
        judge, rubric = self.stages[stage], self._methodology.spec
        if not (judge.stage.rates and (rubric.checklist or alone)):
            return judge
        asked = [criterion for criterion in rubric.criteria_for(item.fields) if not alone or criterion.key in alone]
        if (keys := tuple(criterion.key for criterion in asked)) not in self._by_criteria:
            self._by_criteria[keys] = StageJudge(self._methodology, judge.stage, self._addresses[stage], asked)
        return self._by_criteria[keys]

    def scope(self, entry: Entry) -> Tree:
        """A stage that is asked again sees what it would if it had never been asked."""
        outputs, due = entry.outcome.outputs, entry.outcome.due
        if due and (stage := self.stages[due[0]].stage).output in outputs:
            calculation = None if stage.rates else entry.outcome.calculation
            others = {name: output for name, output in outputs.items() if name != stage.output}
            return stage_scope(self._methodology, entry.item, others, calculation)
        return stage_scope(self._methodology, entry.item, outputs, entry.outcome.calculation)

    async def advance(self, entry: Entry, backend: Backend, *, offline: bool) -> Progress:
        """Offline, a deferred request will never be answered, so the item does not wait for it."""
        asked: set[str] = set()
        while name := next((name for name in entry.outcome.due if name not in asked), None):
            asked.add(name)
            rates = self.stages[name].stage.rates
            question = question_for(entry, self._methodology, self._repeats) if rates else Question(entry.item, (), [0])
            judge = self.judge_for(name, entry.item, question.criteria)
            try:
                endings = await self._ask(judge, entry, question, backend)
            except ExpressionError as error:
                entry = self._failed(entry, Failure(name, FailureKind.ARITHMETIC, error.cause, error.remedy))
                continue
            conversations = [ending for ending in endings if isinstance(ending, Conversation)]
            if len(conversations) == len(endings):
                entry = derive(self._recorded(entry, question, judge, conversations), self._methodology)
            elif not offline:
                return Progress(entry, [ending.request for ending in endings if isinstance(ending, Deferred)])
            else:
                entry = self.left_offline(entry, stored_samples=len(conversations))
        return Progress(entry)

    async def _ask(
        self, judge: StageJudge, entry: Entry, question: Question, backend: Backend
    ) -> list[Conversation | Deferred]:
        item, scope, settled = entry.item, self.scope(entry), {}
        if question.criteria:
            others = [each for each in self._methodology.spec.criteria if each.key not in question.criteria]
            settled = assessment_of(others, entry.outcome.standing.ratings)

        async def ask(sample: int) -> Conversation | Deferred:
            ending = await judge.ask(scope, backend, sample, settled)
            if isinstance(ending, Conversation) and self._is_on_record(ending, judge.stage, question):
                # To rate again is to want another reply, so it takes a sample number that the item has not had.
                return await judge.ask(scope, backend, sample + _answers_on_record(item), settled)
            return ending

        return await finish_all(map(ask, question.samples))

    def _is_on_record(self, conversation: Conversation, stage: Stage, question: Question) -> bool:
        """The store has given a judgement that the item has had before."""
        item, output, rubric = question.item, conversation.ending, self._methodology.spec
        if isinstance(output, Failure) or not conversation.replies[-1].reused or question.criteria:
            return False
        if not stage.rates:
            return stage in rubric.earlier_stages and Replaced(stage.name, output) in item.replaced
        rater = ModelRater(conversation.replies[-1].model)
        said = {
            (each.criterion, each.answer, each.rationale)
            for each in item.ratings
            if each.rater == rater and each.round < len(item.rounds)
        }
        cells = ((criterion.key, criterion.cell_in(output)) for criterion in rubric.criteria_for(item.fields))
        return all((key, answer_from_json(cell["score"]), cell["rationale"]) in said for key, cell in cells)

    def left_offline(self, entry: Entry, stored_samples: int = 0) -> Entry:
        """With no reply for the stage that is due. Prose is then skipped, and any other stage fails, unless it has."""
        if entry.outcome.calculation or not entry.outcome.due or entry.outcome.standing.ratings or entry.item.failure:
            return entry
        lack = f"only {stored_samples} of {self._repeats} samples are stored" if stored_samples else "no ratings"
        cause, remedy = f"{lack}, and the run is offline.", "Use --ratings, or drop --offline."
        return self._failed(entry, Failure(entry.outcome.due[0], FailureKind.OFFLINE, cause, remedy))

    def _failed(self, entry: Entry, failure: Failure) -> Entry:
        return derive(replace(entry.item, failure=failure), self._methodology)

    def _recorded(
        self, entry: Entry, question: Question, judge: StageJudge, conversations: Sequence[Conversation]
    ) -> Item:
        stage, item = judge.stage, self._with_replies(question.item, judge, conversations)
        valid = {
            sample: (ModelRater(each.replies[-1].model), each.ending)
            for sample, each in zip(question.samples, conversations, strict=True)
            if not isinstance(each.ending, Failure)
        }
        if stage.rates:
            return answered(item, valid, self._methodology)
        if not valid:
            return item
        item, by_people = without_output(item, stage.name, stage.output), item.edited_fields(stage.name)
        output = {name: by_people.get(name, value) for name, value in valid[0][1].items()}
        item = replace(item, outputs={**item.outputs, stage.output: output})
        if basis := current_basis(entry.outcome.answers, entry.outcome.calculation):
            item = replace(item, written_for={**item.written_for, stage.name: basis})
        return item

    def _with_replies(self, item: Item, judge: StageJudge, conversations: Sequence[Conversation]) -> Item:
        name, replies = judge.stage.name, [reply for each in conversations for reply in each.replies]
        attempts = [self._prices[name].attempt(reply, name, judge.settings.model) for reply in replies]
        for reply, attempt in zip(replies, attempts, strict=True):
            (self._reused if reply.reused else self._bought).append(attempt)
        return replace(
            item,
            runs={**item.runs, name: [*item.runs.get(name, []), *(reply.run for reply in replies if reply.run)]},
            attempts=(*item.attempts, *attempts),
            failure=next((each.ending for each in conversations if isinstance(each.ending, Failure)), None),
        )


def _answers_on_record(item: Item) -> int:
    """At least as many as any stage has been asked for."""
    return item.repeats + sum(each.samples for each in item.rounds[:-1]) + len(item.replaced)
