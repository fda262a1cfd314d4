"""Route each request to its screen. Every handler runs on the event loop, so they never overlap."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from msgspec import DecodeError, json
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route

from engine.errors import RubricateError
from engine.files.reading import MEGABYTE
from engine.operations.review.opened import Review
from engine.operations.review.session import ConflictError
from engine.review.browsers import COOKIE, Browsers, Screens, SignIn
from engine.review.edition_screen import EditionScreen
from engine.review.frame import ActionResponse, NotFoundError, script, style
from engine.review.item_screen import ItemScreen
from engine.review.rules_screen import RulesScreen

MAX_REQUEST_BYTES = MEGABYTE

_Body = TypeVar("_Body")
_Handler = Callable[[Request], Awaitable[Response]]
_Render = Callable[[Mapping[str, str]], str]


def review_app(review: Review, prefix: str) -> Starlette:
    """Return the web application of a review, with all of its routes under `prefix`."""
    browsers = Browsers(review)

    def screens_for(request: Request) -> Screens:
        return browsers.screens(request.cookies.get(COOKIE, ""))

    def page(path: str, choose: Callable[[Screens], _Render]) -> Route:
        """Return a route that reloads the rules if they have changed, and renders one of the browser's screens."""

        async def handle(request: Request) -> Response:
            review.reload_rules()
            screens = screens_for(request)
            try:
                return HTMLResponse(choose(screens)(request.query_params))
            except RubricateError as error:
                status = 404 if isinstance(error, NotFoundError) else 422
                return HTMLResponse(screens.frame.page("missing", "Not here", problems=error.problems), status)

        return Route(path, handle)

    def action(path: str, kind: type[_Body], choose: Callable[[Screens], Callable[[_Body], ActionResponse]]) -> Route:
        """Return a route that hands its body to an action of one of the browser's screens."""
        return _post_route(path, kind, lambda request, body: _json_response(choose(screens_for(request))(body)))

    def sign_in(request: Request, given: SignIn) -> Response:
        cookie = browsers.sign_in(request.cookies.get(COOKIE, ""), given)
        response = _json_response(ActionResponse(author=browsers.screens(cookie).session.author))
        response.set_cookie(COOKIE, cookie, path=prefix, httponly=True)  # the path keeps it from any other review
        return response

    async def pulse(request: Request) -> Response:
        """Answer a page's poll with the review's version, after a look at the rules' files."""
        review.reload_rules()
        return Response(screens_for(request).session.version, media_type="text/plain")

    routes = [
        page("/", lambda screens: screens.queue.page),
        page("/next", lambda screens: screens.item.first_to_do),
        page("/item", lambda screens: screens.item.page),
        page("/targets", lambda screens: screens.item.merge_targets),
        page("/rules", lambda screens: screens.rules.page),
        page("/edition", lambda screens: screens.edition.page),
        Route("/pulse", pulse),
        Route("/review.css", _static_handler(style(), "text/css")),
        Route("/review.js", _static_handler(script(), "text/javascript")),
        _post_route("/name", SignIn, sign_in),
        action("/preview", ItemScreen.Draft, lambda screens: screens.item.preview),
        action("/act", ItemScreen.Draft, lambda screens: screens.item.save),
        action("/undo", ItemScreen.Reversal, lambda screens: screens.item.undo),
        action("/redo", ItemScreen.Reversal, lambda screens: screens.item.redo),
        action("/trial", RulesScreen.Edits, lambda screens: screens.rules.preview),
        action("/config", RulesScreen.Edits, lambda screens: screens.rules.save),
        action("/save", EditionScreen.SaveRequest, lambda screens: screens.edition.save),
    ]
    return Starlette(routes=[Mount(prefix, routes=routes)], max_body_size=MAX_REQUEST_BYTES)


def _static_handler(text: str, media_type: str) -> _Handler:
    """Return a handler that always answers with this text."""

    async def handle(_: Request) -> Response:
        return Response(text, media_type=media_type)

    return handle


def _post_route(path: str, kind: type[_Body], respond: Callable[[Request, _Body], Response]) -> Route:
    """Return a POST route that decodes its JSON body as `kind`, and hands that to `respond`.

    An error goes into the reply's `problem`: status 400 for a bad body, 409 for a conflict, and 422 for other refusals.
    """

    async def handle(request: Request) -> Response:
        try:
            return respond(request, json.decode(await request.body(), type=kind))
        except (DecodeError, UnicodeDecodeError, RecursionError, ClientDisconnect) as error:
            return _json_response(ActionResponse(problem=f"The request is not one that this page sends: {error}."), 400)
        except RubricateError as error:
            status = 409 if isinstance(error, ConflictError) else 422
            return _json_response(ActionResponse(problem=" ".join(error.problems)), status)

    return Route(path, handle, methods=["POST"])


def _json_response(reply: ActionResponse, status: int = 200) -> Response:
    return Response(json.encode(reply), status, media_type="application/json")
