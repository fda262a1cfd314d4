"""Keep one copy of the markup that many items have in common, so that a large page stays small."""

import re

from markupsafe import Markup

_REFERENCE = re.compile(r"<_(\d+)>")  # no text can pass for one, since text is escaped


class SharedMarkup:
    """A numbered list of pieces of HTML. An item's markup refers to a piece as `<_3>`."""

    def __init__(self) -> None:
        self.pieces: list[Markup] = []
        self._references: dict[Markup, Markup] = {}

    def reference(self, piece: Markup) -> Markup:
        """Return the placeholder for a piece, adding the piece if it is new.

        `expanded` puts the piece back for the items that are shown at first, and the page's script does so for the
        rest.
        """
        if piece not in self._references:
            self._references[piece] = Markup(f"<_{len(self.pieces)}>")
            self.pieces.append(piece)
        return self._references[piece]

    def expanded(self, markup: Markup) -> Markup:
        """Return the markup with each placeholder replaced by its piece."""
        return Markup(_REFERENCE.sub(lambda found: self.pieces[int(found[1])], markup))
