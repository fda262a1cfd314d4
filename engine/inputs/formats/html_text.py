"""Turn the HTML of a feed's entry into plain text. Many feeds put plain text there, with its `<` unescaped."""

import re

from markupsafe import Markup

_CODE = re.compile(r"<(script|style)\b[^<>]*>(?:(?!<\1\b).)*?</\1\s*>", re.DOTALL | re.IGNORECASE)
_END_OF_BLOCK = re.compile(r"<(?:br|/(?:p|div|li|tr|td|th|h\d|blockquote|pre))\b[^<>]*>", re.IGNORECASE)
_PREFORMATTED = re.compile(r"<pre\b.*?(?:</pre>|\Z)", re.DOTALL | re.IGNORECASE)
_CLOSING_TAG = re.compile(r"</([\w:-]+)")
_NO_TAG = re.compile(r"<(?!!--|[a-zA-Z/!?][^<>]*>)")
# A tag with no attributes in the run of a sentence, as in "the <script> tag" and "a List<String>."
_TAG_IN_A_SENTENCE = re.compile(r"(?:(?<=[^>\s])|(?<=[^>\s] )|^)<([a-zA-Z][\w:-]*)>(?=[ .,;:)]|$)")
_NEVER_CLOSED = {"br", "wbr", "hr", "p", "li", "dt", "dd", "tr", "td", "th"}


def html_as_text(html: str) -> str:
    """Return the text of some HTML, with a line for each block. Scripts and styles are left out.

    What only looks like markup stays: a `<` that opens no tag, and a tag within a sentence that is never closed.
    """
    markup = _NEVER_CLOSED | {name.lower() for name in _CLOSING_TAG.findall(html)}
    html = _TAG_IN_A_SENTENCE.sub(lambda tag: tag[0] if tag[1].lower() in markup else f"&lt;{tag[1]}&gt;", html)
    html = _NO_TAG.sub("&lt;", _CODE.sub("", html))
    html = _PREFORMATTED.sub(lambda found: found[0].replace("\n", "<br>"), html)
    html = re.sub(r"(?i)<sup\b[^<>]*>", "^", html)  # or 10 to the 26th would be 1026
    blocks = (Markup(block).striptags() for block in _END_OF_BLOCK.split(html))
    return "\n".join(filter(None, blocks))
