"""Turn a user's text into HTML: as it stands, or as Markdown. Neither can load anything or hold a tag of its own."""

import html
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_ADDRESS = re.compile(r"""(\bhttps?://(?:[^\s<>"()\[\]]|\([^\s<>"()]*\))*(?:[\w/=#]|\([^\s<>"()]*\)))""")
_LINK = Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer nofollow">')
_MAY_BE_MARKDOWN = re.compile(r"[*`#|\[>~]|^\s*(?:[-+]|\d+[.)]) ", re.MULTILINE)
_LONGEST_MARKDOWN = 100_000
_TAG = re.compile(r"</?(\w+)([^>]*)>")
_WORD = re.compile(r"[^\W_]+")


def text_markup(text: str) -> Markup:
    """Return a text with its line breaks and its spacing, and with each web address as a link."""
    return Markup('<span class="written"><span class="own">{}</span></span>').format(_with_links(text))


def markdown_markup(text: str) -> Markup:
    """Return a text as rendered Markdown. If that would change what it says, return it as `text_markup` does."""
    if len(text) <= _LONGEST_MARKDOWN and _MAY_BE_MARKDOWN.search(text):
        markdown = _markdown()
        tokens = markdown.parse(text)
        rendered: str = markdown.renderer.render(tokens, markdown.options, {})
        if _keeps_every_word(text, rendered) and not _has_unfenced_code(text, tokens):
            return Markup(rendered)
    return Markup("<p>{}</p>").format(text_markup(text))


def _keeps_every_word(text: str, rendered: str) -> bool:
    """Return whether each word is still there. Markdown drops a table's surplus cells, and makes 234 of 2*3*4."""
    shown = _TAG.sub(lambda tag: "" if tag[1] in ("em", "strong", "s") else f" {tag[2]} ", rendered)
    return set(_WORD.findall(text)) <= set(_WORD.findall(html.unescape(shown)))


def _has_unfenced_code(text: str, tokens: Sequence["Token"]) -> bool:
    """Return whether a paragraph outside any list has an indented line, whose indent Markdown would drop."""
    lines = re.split(r"\r\n?|\n", text)
    spans = (token.map for token in tokens if token.type == "paragraph_open" and token.level == 0 and token.map)
    return any(line.startswith(("  ", "\t")) for first, end in spans for line in lines[first:end])


def _with_links(text: str) -> Markup:
    if "://" not in text:
        return escape(text)
    link = _LINK + Markup("{0}</a>")
    pieces = enumerate(_ADDRESS.split(text))
    return Markup().join(link.format(piece) if position % 2 else piece for position, piece in pieces)


@cache
def _markdown() -> "MarkdownIt":
    """Return a renderer with no raw HTML and no images, which links only to web addresses."""
    from markdown_it import MarkdownIt

    class Renderer(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return url.lower().startswith(("http://", "https://"))

        def normalizeLink(self, url: str) -> str:
            return url

    # An indented line, a row of dashes, an entity and a backslash are likelier meant as they stand, as in a path.
    disabled = ["image", "reference", "entity", "escape", "code", "lheading"]
    markdown = Renderer("js-default", {"breaks": True}).disable(disabled)
    for name, rule in _RULES.items():
        markdown.add_render_rule(name, rule)
    return markdown


def _text(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    """Render a run of text, with its web addresses as links unless it is a link's own text."""
    is_linked = index > 0 and tokens[index - 1].type == "link_open"
    return str(escape(tokens[index].content) if is_linked else _with_links(tokens[index].content))


def _link_open(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    """Render the start of a link. Its tooltip shows where it leads, whatever its text says."""
    return str(_LINK.format(tokens[index].attrs["href"]))


def _list_item_open(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    """Render the start of a list's item, under the number that it was written with."""
    return f'<li value="{number}">' if (number := tokens[index].info) else "<li>"


def _fence(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    """Render a block of code, under whatever follows its opening fence, which is usually the name of its language."""
    token = tokens[index]
    language = Markup("<small>{}</small>").format(token.info) if token.info.strip() else ""
    return str(Markup("<pre>{}<code>{}</code></pre>").format(language, token.content))


def _emphasis(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    """Render the start or the end of emphasis. Underscores stay as they are, since `__init__` is a name."""
    token = tokens[index]
    return token.markup if "_" in token.markup else f"<{'/' if token.nesting < 0 else ''}{token.tag}>"


_RULES = {
    **dict.fromkeys(["em_open", "em_close", "strong_open", "strong_close"], _emphasis),
    "text": _text,
    "link_open": _link_open,
    "list_item_open": _list_item_open,
    "fence": _fence,
    # A message's heading must not join the page's own outline.
    "heading_open": lambda *_: '<p class="heading">',
    "heading_close": lambda *_: "</p>\n",
    # These would have a style attribute, which the review's content policy forbids.
    "th_open": lambda *_: "<th>",
    "td_open": lambda *_: "<td>",
}
