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
    .replaceAll("ς", "σ");
}

// Nothing that the methodology or the page says of every item is among these.
function ownWords(item) {
  if (item.words === undefined) {
    const texts = (item.cardMarkup ?? item.card.outerHTML).matchAll(/class="own"[^<>]*>([^<]*)/g);
    const shown = Array.from(texts, (found) => found[1]).join(" ");
    item.words = folded(`${shown.replace(/&[#\w]+;/g, (entity) => entities[entity] ?? entity)} ${item.unseen}`);
  }
  return item.words;
}

function searched(candidates, query) {
  const words = folded(query).split(/\s+/).map((word) => word.replace(/^"+|"+$/g, "")).filter(Boolean);
  return candidates.filter((item) => words.every((word) => ownWords(item).includes(word)));
}

// A few at a time, so that the first search is quick and the page never stalls.
function prepareSearch(candidates, start = 0) {
  candidates.slice(start, start + 100).forEach(ownWords);
  if (start < candidates.length) setTimeout(prepareSearch, 0, candidates, start + 100);
}
