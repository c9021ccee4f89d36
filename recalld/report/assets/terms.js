// Turns text into the terms of recalld/text/terms.py, by the rules that the page was given.

const RULES = dataOf("rules");
const STOP_WORDS = new Set(RULES.stopWords);
const IRREGULAR = new Map(Object.entries(RULES.irregular));
const ENGLISH = RULES.english.map(([ending, replacement]) => [new RegExp(ending), replacement]);
const RUSSIAN = new RegExp(RULES.russian);
const SPELLING = new RegExp(Object.keys(RULES.spellings).join("|"), "gu");
const HUMP = new RegExp(RULES.hump, "g");
const IDEOGRAPH = new RegExp(RULES.ideograph, "gu");
const RUN = new RegExp(`([${RULES.unspaced}]+)|(?:(?![${RULES.unspaced}])[\\p{L}\\p{N}${RULES.indic}])+`, "gu");

function stem(word) {
  if (word.length > 30 || !/^\p{L}+$/u.test(word)) return word;
  if (!/^[a-z]+$/.test(word)) return word.replace(RUSSIAN, "");
  return ENGLISH.reduce((rest, rule) => rest.replace(...rule), IRREGULAR.get(word) ?? word);
}

/** Folded runs of letters and digits. A run of an unspaced script gives its overlapping pairs. */
function words(text) {
  const plain = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(SPELLING, (letter) => RULES.spellings[letter]);
  return [...plain.matchAll(RUN)].flatMap(([word, unspaced = ""]) => {
    const letters = [...unspaced];
    return letters.length > 2 ? letters.slice(1).map((letter, place) => letters[place] + letter) : word;
  });
}

function crc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** A token's terms. `parseURL` and `parse_url` both give their two parts and the whole. */
function tokenTerms(token) {
  const names = (token.match(/[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)*/g) ?? []).filter(
    (name) => name.includes("_") || name.search(HUMP) >= 0,
  );
  const found = [
    words(token.replace(HUMP, " ")),
    names.map((name) => name.replaceAll("_", "").toLowerCase()),
    token.includes("\u200c") ? words(token.replaceAll("\u200c", "")) : [],
    /^[0-9a-f]{8,40}$/.test(token) ? token.slice(0, 7) : [],
    token.match(IDEOGRAPH) ?? [],
  ];
  return found.flat().flatMap((word) => (STOP_WORDS.has(word) ? [] : crc32(stem(word))));
}

const knownTokens = new Map();

/** The terms of the text, in order. Stop words give none. */
function terms(text) {
  return (text.match(/[\w\x80-\uffff]+/g) ?? []).flatMap((token) => {
    if (!knownTokens.has(token)) knownTokens.set(token, tokenTerms(token));
    return knownTokens.get(token);
  });
}
