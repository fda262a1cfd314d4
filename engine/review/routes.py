"""Which request goes to which screen. Every handler runs on the event loop, so they never overlap."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from msgspec import DecodeError, Struct, json
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route

from engine.errors import RubricateError
from engine.files.reading import MEGABYTE
from engine.operations.review.session import ConflictError, Review
from engine.review.edition_screen import EditionScreen
from engine.review.frame import ActionResponse, Frame, MissingError, script, style
from engine.review.item_screen import ItemScreen
from engine.review.queue_screen import QueueScreen
from engine.review.rules_screen import RulesScreen

MAX_REQUEST_BYTES = MEGABYTE

_Body = TypeVar("_Body")
_Handler = Callable[[Request], Awaitable[Response]]


class _Name(Struct, frozen=True):
    name: str


def review_app(review: Review, prefix: str) -> Starlette:
    frame = Frame(review)
    queue, rules, edition = QueueScreen(frame), RulesScreen(frame), EditionScreen(frame)
    item = ItemScreen(frame, queue)

    def sign_in(given: _Name) -> ActionResponse:
        review.sign_in(given.name)
        return ActionResponse(author=review.author)

    async def pulse(_: Request) -> Response:
        review.follow_files()
        return Response(review.version, media_type="text/plain")

    routes = [
        Route("/", _page(frame, queue.page)),
        Route("/next", _page(frame, item.first_to_do)),
        Route("/item", _page(frame, item.page)),
        Route("/targets", _page(frame, item.merge_targets)),
        Route("/rules", _page(frame, rules.page)),
        Route("/edition", _page(frame, edition.page)),
        Route("/pulse", pulse),
        Route("/review.css", _constant(style(), "text/css")),
        Route("/review.js", _constant(script(), "text/javascript")),
        _action("/name", _Name, sign_in),
        _action("/preview", item.Draft, item.preview),
        _action("/act", item.Draft, item.save),
        _action("/undo", item.Undo, item.undo),
        _action("/trial", rules.Edits, rules.trial),
        _action("/config", rules.Edits, rules.save),
        _action("/save", edition.Saving, edition.save),
    ]
    return Starlette(routes=[Mount(prefix, routes=routes)], max_body_size=MAX_REQUEST_BYTES)


def _constant(text: str, media_type: str) -> _Handler:
    async def handle(_: Request) -> Response:
        return Response(text, media_type=media_type)

    return handle


def _page(frame: Frame, render: Callable[[Mapping[str, str]], str]) -> _Handler:
    async def handle(request: Request) -> Response:
        frame.review.follow_files()
        try:
            return HTMLResponse(render(request.query_params))
        except MissingError as error:
            return HTMLResponse(frame.page("missing", "Not here", problems=error.problems), 404)

    return handle


def _action(path: str, kind: type[_Body], act: Callable[[_Body], ActionResponse]) -> Route:
    async def handle(request: Request) -> Response:
        try:
            reply, status = act(json.decode(await request.body(), type=kind)), 200
        except (DecodeError, UnicodeDecodeError, RecursionError, ClientDisconnect) as error:
            reply, status = ActionResponse(problem=f"The request is not one of this page's: {error}."), 400
        except RubricateError as error:
            reply, status = (
                ActionResponse(problem=" ".join(error.problems)),
                409 if isinstance(error, ConflictError) else 422,
            )
        return Response(json.encode(reply), status, media_type="application/json")

    return Route(path, handle, methods=["POST"])
