// Answers a query, with one hit for each turn.

const QUERY = { characters: 4000, terms: 32 };
const HITS = 30; // In a page of results.

function parseQuery(typed) {
  const text = typed.slice(0, QUERY.characters).trim();
  const asked = termsIn(text).slice(0, QUERY.terms);
  const names = (text.match(/[\w./@-]+/g) ?? []).map((name) => name.replace(/^\.?\/|[./]$/g, ""));
  const neighbours = asked.slice(1).map((term, place) => [asked[place], term]);
  const quoted = text.match(/["“«][^"“”«»]+["”»]/g) ?? [];
  return {
    text,
    wanted: [...new Set([...asked, ...termsIn(text, IDEOGRAPH)])].slice(0, QUERY.terms),
    paths: names.filter((name) => /[./]/.test(name)),
    pairs: neighbours.filter(([a, b]) => a !== b).flatMap((pair) => [pair, pair.toReversed()]),
    phrases: quoted.map((phrase) => termsIn(phrase)).filter((terms) => terms.length),
    literal: new RegExp(text.replace(/^"(.+)"$/, "$1").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"),
  };
}

function searchedText({ kind, text, detail, ref }) {
  if (kind === "commit") return `${ref}: ${text}`;
  return kind === "answer" ? `${detail}\n${text}` : `${text}\n${detail}`;
}

/** Orders hits: those with the quoted phrases first, then by score. */
function better(a, b) {
  if (a.exact !== b.exact) return a.exact ? -1 : 1;
  return b.score - a.score;
}

/** Yields each turn's best passage. An edit counts only if the query names its file. */
async function* rankedHits(query, admits, signal) {
  const turns = new Set();
  const newestFirst = (await scoredPassages(query, signal)).reverse();
  for (const { passage, exact, score } of newestFirst.sort(better)) {
    const [session, isEdit] = [sessions[passage.session], passage.kind === RULES.editKind];
    const { sitting } = session.quarters.findLast(({ first }) => first <= passage.place);
    if (turns.has(passage.turn) || !admits(sitting) || (isEdit && !query.paths.length)) continue;
    await yieldToBrowser(signal);
    const event = eventsOf(session)[passage.place];
    if (isEdit && !query.paths.some((name) => `/${event.text}/`.includes(`/${name}/`))) continue;
    turns.add(passage.turn);
    yield { sitting, event, score, exact };
  }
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
  for (const ofSession of grouped(hits.sort(better), ({ sitting }) => sitting.session).values()) {
    ofSession.forEach((hit, rank) => (hit.score *= RULES.weights.sameSession ** Math.min(3, rank)));
  }
  return hits.sort(better);
}

/** Yields { hits, more }, a page at a time, from the sittings that `admits` accepts. Repeats are shown once. */
async function* search(query, admits, signal) {
  const seen = new Set();
  const hits = [];
  for await (const hit of (query.wanted.length ? rankedHits : literalHits)(query, admits, signal)) {
    const text = searchedText(hit.event);
    if (seen.has(text) && hit.event.kind !== "edit") continue; // Each edit has its own reason.
    seen.add(text);
    if (hits.length === HITS) yield { hits: varied(hits.splice(0)), more: true };
    hits.push({ ...hit, snippet: snippet(text, query) });
  }
  yield { hits: varied(hits), more: false };
}
