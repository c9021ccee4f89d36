// Answers a query as `recall search` does, with one hit for each turn.

const QUERY = { characters: 4000, terms: 32 };
const HITS = 30; // In a page of results.
const PHRASE_READS = 1000; // The most turns that are read in search of a quoted phrase.

function parseQuery(typed) {
  const text = typed.slice(0, QUERY.characters).trim();
  const asked = terms(text);
  const wanted = new Set([...new Set(asked)].slice(0, QUERY.terms));
  const names = (text.match(/[\w./@-]+/g) ?? []).map((name) => name.replace(/^\.?\/|[./]$/g, ""));
  const paths = names.filter((name) => /[./]/.test(name));
  return {
    text,
    wanted,
    paths,
    pairs: new Set(pairsOf(asked).flatMap(([a, b]) => (a === b ? [] : [`${a} ${b}`, `${b} ${a}`]))),
    phrases: (text.match(/["“«][^"“”«»]+["”»]/g) ?? []).map(terms).filter((phrase) => phrase.length),
    literal: new RegExp(text.replace(/^"(.+)"$/, "$1").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"),
    namesFile: (path) => paths.some((name) => `/${path}/`.includes(`/${name}/`)),
  };
}

const pairsOf = (items) => items.slice(1).map((item, place) => [items[place], item]);

function searchedText({ kind, text, detail, ref }) {
  if (kind === "commit") return `${ref}: ${text}`;
  return kind === "answer" ? `${detail}\n${text}` : `${text}\n${detail}`;
}

/** Scores a ranked passage again, with the order of its words. It is `exact` if it has every quoted phrase. */
function reread({ sitting, place, score, emphasis }, query, shares) {
  const event = eventsOf(sitting.session)[place];
  const held = terms(searchedText(event));
  const phrased = new Set(pairsOf(held).flatMap((pair) => (query.pairs.has(pair.join(" ")) ? pair : [])));
  const bonus = RULES.weights.phrase * sum([...phrased].map((term) => shares.get(term) ?? 0));
  const holds = (phrase) => `,${held},`.includes(`,${phrase},`);
  const exact = query.phrases.length > 0 && query.phrases.every(holds);
  return { sitting, event, score: score + bonus * emphasis, exact };
}

async function* rankedHits(query, admits, signal) {
  const { ranked, shares } = await rankTurns(query, admits, signal);
  const inexact = [];
  for (const [rank, passage] of ranked.entries()) {
    await yieldToBrowser(signal);
    const hit = reread(passage, query, shares);
    const seeking = passage.complete && rank < PHRASE_READS;
    if (!seeking) yield* inexact.splice(0);
    if (seeking && !hit.exact) inexact.push(hit);
    else yield hit;
  }
  yield* inexact;
}

/** Yields the literal matches, newest first, of a query of only stop words or punctuation. */
async function* literalHits(query, admits, signal) {
  for (const sitting of sittings.filter(admits)) {
    await yieldToBrowser(signal);
    for (const event of eventsOf(sitting.session).toReversed()) {
      const found = searchedText(event).search(query.literal) >= 0 && dayOf(event.at) === sitting.day;
      if (found) yield { sitting, event, score: 0, exact: false };
    }
  }
}

/** Sorts best first, lowering repeated hits from one session so that it does not fill the list. */
function varied(hits) {
  const better = (a, b) => b.exact - a.exact || b.score - a.score;
  for (const ofSession of grouped(hits.sort(better), ({ sitting }) => sitting.session).values()) {
    ofSession.forEach((hit, rank) => (hit.score *= RULES.weights.sameSession ** Math.min(3, rank)));
  }
  return hits.sort(better);
}

/** Yields { hits, more }, a page at a time, from the sittings that `admits` accepts. Repeats are shown once. */
async function* search(query, admits, signal) {
  const seen = new Set();
  let hits = [];
  for await (const hit of (query.wanted.size ? rankedHits : literalHits)(query, admits, signal)) {
    const text = searchedText(hit.event);
    if (seen.has(text) && hit.event.kind !== "edit") continue; // Each edit has its own reason.
    seen.add(text);
    hits.push({ ...hit, snippet: snippet(text, query) });
    if (hits.length < 2 * HITS) continue; // Rereading may lift a hit from the page after this one.
    hits = varied(hits);
    yield { hits: hits.splice(0, HITS), more: true };
  }
  yield { hits: varied(hits), more: false };
}
