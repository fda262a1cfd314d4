// Which items a search finds.

const entities = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'", "&nbsp;": " " };

// The same text whatever its case, accents, quotation marks and dashes.
function folded(text) {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  return text
    .replace(/[‘’‚‛‹›′ʼ´]/g, "'")
    .replace(/[“”„‟«»″]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\u00ad]/g, "")
    .replaceAll("ς", "σ")
    .replace(/[ßøłđ]/g, (letter) => ({ ß: "ss", ø: "o", ł: "l", đ: "d" })[letter]); // these have no accent to split off
}

// The words with one space between them, and without the punctuation before and after each.
const unpunctuated = (text) => ` ${text} `.replace(/[.,;:!?'"()]{0,5}\s+[.,;:!?'"()]{0,5}/g, " ").replace(/ {2,}/g, " ").trim();

// Nothing that the methodology or the page says of every item is among these.
function ownWords(item) {
  if (item.words === undefined) {
    const texts = (item.cardMarkup ?? item.card.outerHTML).matchAll(/class="own"[^<>]*>([^<]*)/g);
    const shown = Array.from(texts, (found) => found[1]).join(" ");
    const plain = unpunctuated(folded(shown.replace(/&[#\w]+;/g, (entity) => entities[entity] ?? entity)));
    item.words = `${plain}\n${folded(item.unseen).replaceAll(" ", "\n")}`; // those are in no order, and so make no phrase
  }
  return item.words;
}

// Each phrase in double quotation marks, and each other word.
function searchTerms(query) {
  const terms = folded(query).match(/"[^"]*"|\S+/g) ?? [];
  return terms.map(unpunctuated).filter(Boolean);
}

function searched(candidates, query) {
  const terms = searchTerms(query);
  return candidates.filter((item) => terms.every((term) => ownWords(item).includes(term)));
}

// A few at a time, so that the first search is quick and the page never stalls.
function prepareSearch(candidates, start = 0) {
  candidates.slice(start, start + 100).forEach(ownWords);
  if (start < candidates.length) setTimeout(prepareSearch, 0, candidates, start + 100);
}
