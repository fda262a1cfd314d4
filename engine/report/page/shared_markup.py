"""Markup that many items have in common stands in the page once."""

import re

from markupsafe import Markup

_REFERENCE = re.compile(r"<_(\d+)>")  # no text can pass for one, since text is escaped


class SharedMarkup:
    def __init__(self) -> None:
        self.pieces: list[Markup] = []
        self._references: dict[Markup, Markup] = {}

    def reference(self, piece: Markup) -> Markup:
        """Stands for the piece until `expanded`, or the page's script, puts it in."""
        if piece not in self._references:
            self._references[piece] = Markup(f"<_{len(self.pieces)}>")
            self.pieces.append(piece)
        return self._references[piece]

    def expanded(self, markup: Markup) -> Markup:
        return Markup(_REFERENCE.sub(lambda found: self.pieces[int(found[1])], markup))
