"""Route each request to its screen. Every handler runs on the event loop, so they never overlap."""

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
from engine.review.frame import ActionResponse, Frame, NotFoundError, script, style
from engine.review.item_screen import ItemScreen
from engine.review.queue_screen import QueueScreen
from engine.review.rules_screen import RulesScreen

MAX_REQUEST_BYTES = MEGABYTE

_Body = TypeVar("_Body")
_Handler = Callable[[Request], Awaitable[Response]]


class _SignIn(Struct, frozen=True):
    """The request by which a person gives their name."""

    name: str


def review_app(review: Review, prefix: str) -> Starlette:
    """Return the web application of a review, with all of its routes under `prefix`."""
    frame = Frame(review)
    queue, rules, edition = QueueScreen(frame), RulesScreen(frame), EditionScreen(frame)
    item = ItemScreen(frame, queue)

    def sign_in(given: _SignIn) -> ActionResponse:
        review.sign_in(given.name)
        return ActionResponse(author=review.author)

    async def pulse(_: Request) -> Response:
        """Answer a page's poll with the review's version, after a look at the rules' files."""
        review.reload_rules()
        return Response(review.version, media_type="text/plain")

    routes = [
        Route("/", _page_handler(frame, queue.page)),
        Route("/next", _page_handler(frame, item.first_to_do)),
        Route("/item", _page_handler(frame, item.page)),
        Route("/targets", _page_handler(frame, item.merge_targets)),
        Route("/rules", _page_handler(frame, rules.page)),
        Route("/edition", _page_handler(frame, edition.page)),
        Route("/pulse", pulse),
        Route("/review.css", _static_handler(style(), "text/css")),
        Route("/review.js", _static_handler(script(), "text/javascript")),
        _action_route("/name", _SignIn, sign_in),
        _action_route("/preview", item.Draft, item.preview),
        _action_route("/act", item.Draft, item.save),
        _action_route("/undo", item.UndoRequest, item.undo),
        _action_route("/trial", rules.Edits, rules.preview),
        _action_route("/config", rules.Edits, rules.save),
        _action_route("/save", edition.SaveRequest, edition.save),
    ]
    return Starlette(routes=[Mount(prefix, routes=routes)], max_body_size=MAX_REQUEST_BYTES)


def _static_handler(text: str, media_type: str) -> _Handler:
    """Return a handler that always answers with this text."""

    async def handle(_: Request) -> Response:
        return Response(text, media_type=media_type)

    return handle


def _page_handler(frame: Frame, render: Callable[[Mapping[str, str]], str]) -> _Handler:
    """Return a handler that reloads the rules if they have changed, and then renders a page from the query.

    A NotFoundError becomes a 404 page.
    """

    async def handle(request: Request) -> Response:
        frame.review.reload_rules()
        try:
            return HTMLResponse(render(request.query_params))
        except NotFoundError as error:
            return HTMLResponse(frame.page("missing", "Not here", problems=error.problems), 404)

    return handle


def _action_route(path: str, kind: type[_Body], act: Callable[[_Body], ActionResponse]) -> Route:
    """Return a POST route that decodes its JSON body as `kind`, calls `act`, and sends the reply as JSON.

    An error goes into the reply's `problem`: status 400 for a bad body, 409 for a conflict, and 422 for other refusals.
    """

    async def handle(request: Request) -> Response:
        try:
            reply, status = act(json.decode(await request.body(), type=kind)), 200
        except (DecodeError, UnicodeDecodeError, RecursionError, ClientDisconnect) as error:
            reply, status = ActionResponse(problem=f"The request is not one that this page sends: {error}."), 400
        except RubricateError as error:
            reply = ActionResponse(problem=" ".join(error.problems))
            status = 409 if isinstance(error, ConflictError) else 422
        return Response(json.encode(reply), status, media_type="application/json")

    return Route(path, handle, methods=["POST"])
