// Finds the term for a word. Python made the terms, and listed every word of the history with its own.

const RULES = dataOf("rules");
const SPELLING = new RegExp(Object.keys(RULES.spellings).join("|"), "gu");
const UNSPACED = `[${RULES.unspaced}]`; // Scripts without spaces are searched by overlapping pairs of letters.
const LETTER = String.raw`(?!${UNSPACED})[\p{L}\p{N}\p{M}_\u200c]`;
const PIECE = new RegExp(`(?=(${UNSPACED}{2})).|(?<!${UNSPACED})${UNSPACED}|(?:${LETTER})+`, "gu");
const IDEOGRAPH = /\p{sc=Han}/gu;
const JOINT = new RegExp(`[_\u200c]|${RULES.hump}`);

const fold = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(SPELLING, (letter) => RULES.spellings[letter]);

const mapOf = (role) => once(() => new Map(dataNodes(role).flatMap(parsed)));
const [knownWords, beginnings] = [mapOf("words"), mapOf("beginnings")];

/** A word that the history lacks takes the longest term that begins it, if the rest could be an ending. */
function termOf(word) {
  if (knownWords().has(word)) return knownWords().get(word);
  for (let cut = Math.min(word.length, 40); cut > 1; cut--) {
    const term = beginnings().get(word.slice(0, cut));
    if (term && word.slice(cut).match(RULES.ending)) return term;
  }
  return word;
}

/** The pattern's matches as { start, end, terms }. `parseURL` has a term for each part and one for the whole. */
function piecesIn(text, pattern) {
  return [...text.matchAll(pattern)].map(({ 0: match, 1: piece = match, index: start }) => {
    const parts = piece.split(JOINT).filter(Boolean);
    const words = parts.length > 1 ? [...parts, parts.join("")] : parts;
    if (/^[0-9a-f]{8,40}$/.test(piece)) words.push(piece.slice(0, 7)); // As git shows a commit.
    return { start, end: start + piece.length, terms: words.map((word) => termOf(fold(word))).filter(Boolean) };
  });
}

const termsIn = (text, pattern = PIECE) => piecesIn(text, pattern).flatMap(({ terms }) => terms);

/** The commonest words that begin with `typed` and that it does not already find. */
function completionsOf(typed) {
  const start = fold(typed);
  const offered = new Map([[termOf(start), ""]]);
  for (const [word, term] of knownWords()) {
    if (term && word.startsWith(start) && !offered.has(term)) offered.set(term, word);
  }
  return [...offered.values()].slice(1, 7);
}
