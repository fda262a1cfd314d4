"""Tell a review's browsers apart by a cookie, so that each has its own name and its own screens."""

import secrets

from msgspec import Struct

from engine.operations.review.opened import Review
from engine.operations.review.session import ConflictError, Session, tidy_name
from engine.review.edition_screen import EditionScreen
from engine.review.frame import Frame
from engine.review.item_screen import ItemScreen
from engine.review.queue_screen import QueueScreen
from engine.review.rules_screen import RulesScreen

COOKIE = "rubricate-browser"


class SignIn(Struct, frozen=True):
    """The request by which a person gives their name."""

    name: str
    insists: bool = False
    """The person has been told that another browser uses this name, and says that it is theirs too."""


class Screens:
    """The screens of a review as one person sees them."""

    def __init__(self, session: Session) -> None:
        self.session, self.frame = session, Frame(session)
        self.queue, self.rules = QueueScreen(self.frame), RulesScreen(self.frame)
        self.item, self.edition = ItemScreen(self.frame, self.queue), EditionScreen(self.frame)


class Browsers:
    """The browsers that have given a name since the review started. Names are not kept from one start to the next."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self._names: dict[str, str] = {}
        """This has each browser's name, by its cookie."""
        self._screens: dict[str, Screens] = {}
        """This has the screens of each name. Those of the empty name are for a browser that has given none."""

    def screens(self, cookie: str) -> Screens:
        """Return the screens of the browser that sent this cookie, which may be empty or unknown."""
        screens = self._screens_of(self._names.get(cookie, ""))
        return self._screens_of("") if screens.session.is_ousted else screens

    def sign_in(self, cookie: str, given: SignIn) -> str:
        """Give a browser its name, and return the cookie that it is to send from now on.

        In a blind review, a name that another browser has is refused with ConflictError unless the person insists. Two
        raters who share a first name would otherwise see each other's answers.
        """
        name = tidy_name(given.name)
        self._review.log_of(name)  # which refuses a log that is someone else's
        holders = [other for other, taken in self._names.items() if taken.casefold() == name.casefold()]
        if self._review.is_blind and holders and cookie not in holders and not given.insists:
            remedy = "If that is you, go on with this name again. Otherwise give one that tells you apart."
            raise ConflictError(f"Another browser rates as {name}. {remedy}")
        cookie = cookie if cookie in self._names else secrets.token_urlsafe(24)
        self._names[cookie] = name
        return cookie

    def _screens_of(self, name: str) -> Screens:
        if name not in self._screens:
            self._screens[name] = Screens(Session(self._review, name))
        return self._screens[name]
