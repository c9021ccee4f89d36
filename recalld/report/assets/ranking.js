// Scores turns with the index of recalld/report/search_data.py: BM25 of a passage, of its turn and of its session.

let lastYield = 0;

/** Lets the browser draw and take input, if it has waited for long. Throws once `signal` is aborted. */
async function yieldToBrowser(signal) {
  if (performance.now() - lastYield > 25) {
    await new Promise((resume) => setTimeout(resume));
    lastYield = performance.now();
  }
  signal?.throwIfAborted();
}

function decoded(base64, ArrayType) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return new ArrayType(bytes.buffer);
}

/** The segments, and a column for each thing known of a passage. */
async function readIndex() {
  const index = { segments: [], session: [], event: [], turn: [], length: [], kind: [], closing: [] };
  const columns = [index.session, index.event, index.turn, index.length, index.kind, index.closing];
  for (const node of dataNodes("segment")) {
    const { rows, terms, starts, holders } = JSON.parse(node.textContent);
    index.segments.push({
      first: index.kind.length,
      terms: decoded(terms, Uint32Array),
      starts: decoded(starts, Uint32Array),
      holders: decoded(holders, Uint16Array),
    });
    decoded(rows, Uint32Array).forEach((value, place) => columns[place % columns.length].push(value));
    await yieldToBrowser();
  }
  const passages = index.kind.map((_, passage) => passage);
  index.scales = {
    passage: scale(index, passages, RULES.bm25.passage),
    turn: scale(index, index.turn, RULES.bm25.longer),
    session: scale(index, index.session, RULES.bm25.longer),
  };
  return index;
}

/** One size of text. `unitOf` has, for each passage, the number of the text that it is part of. */
function scale(index, unitOf, [k1, b]) {
  const lengths = new Float32Array((unitOf.at(-1) ?? 0) + 1);
  index.length.forEach((length, passage) => (lengths[unitOf[passage]] += length));
  const mean = Math.max(1, sum(lengths)) / lengths.length;
  return { unitOf, k1, size: lengths.length, damping: lengths.map((length) => k1 * (1 - b + (b * length) / mean)) };
}

/** How often each text of a scale holds the term, and how many hold it. */
function occurrences(index, { unitOf, size }, term) {
  const counts = new Uint32Array(size);
  let holding = 0;
  for (const { first, terms, starts, holders } of index.segments) {
    const place = terms.indexOf(term);
    const end = starts[place + 1] ?? holders.length;
    for (let at = starts[place] ?? end; at < end; at++) if (!counts[unitOf[first + holders[at]]]++) holding++;
  }
  return { counts, holding };
}

const rarityOf = (holding, among) => Math.log(1 + (among - holding + 0.5) / (holding + 0.5));

/** BM25 as a share: 1 is a text of average length that holds every term once. `add` takes each term in turn. */
function scorer({ size, damping, k1 }) {
  const scores = new Float32Array(size);
  let whole = 0;
  const add = (counts, rarity) => {
    whole += rarity;
    for (let unit = 0; unit < size; unit++) scores[unit] += (rarity * counts[unit]) / (counts[unit] + damping[unit]);
  };
  return { add, of: (unit) => (scores[unit] * (k1 + 1)) / whole };
}

let pendingIndex;

/**
 * The best passage of each turn that has a term of the query, best first, and each term's share of the query.
 * A passage that is `complete` has every quoted term, and comes before those that do not.
 */
async function rankTurns(query, admits, signal) {
  const index = await (pendingIndex ??= readIndex());
  const { scales } = index;
  const [passages, turns, wholeSessions] = [scales.passage, scales.turn, scales.session].map(scorer);
  const quoted = new Set(query.phrases.flat());
  const quotedHeld = new Uint8Array(scales.passage.size);
  const rarities = new Map();
  for (const term of query.wanted) {
    await yieldToBrowser(signal);
    const { counts, holding } = occurrences(index, scales.passage, term);
    const inSessions = occurrences(index, scales.session, term);
    rarities.set(term, rarityOf(holding, Math.max(scales.passage.size, RULES.bm25.sample)));
    passages.add(counts, rarities.get(term));
    turns.add(occurrences(index, scales.turn, term).counts, rarities.get(term));
    wholeSessions.add(inSessions.counts, rarityOf(inSessions.holding, scales.session.size));
    if (quoted.has(term)) counts.forEach((count, passage) => (quotedHeld[passage] += count > 0));
  }

  const better = (a, b) => b.complete - a.complete || b.score - a.score || b.sitting.at - a.sitting.at;
  const best = new Map();
  for (let passage = 0; passage < index.kind.length; passage++) {
    if (passage % 4096 === 0) await yieldToBrowser(signal);
    const kind = index.kind[passage];
    if (!passages.of(passage) || (kind === RULES.editKind && !query.paths.length)) continue;
    const [number, place, turn] = [index.session[passage], index.event[passage], index.turn[passage]];
    const context = RULES.weights.turn * turns.of(turn) + RULES.weights.session * wholeSessions.of(number);
    const emphasis = index.closing[passage] ? RULES.weights.closing : 1;
    const found = {
      sitting: sittingAt(sessions[number], place),
      place,
      score: (passages.of(passage) + context) * RULES.weights.kinds[kind] * emphasis,
      emphasis,
      complete: quoted.size > 0 && quotedHeld[passage] === quoted.size,
    };
    if (!admits(found.sitting) || (best.has(turn) && better(best.get(turn), found) <= 0)) continue;
    if (kind !== RULES.editKind || query.namesFile(eventsOf(found.sitting.session)[place].text)) best.set(turn, found);
  }
  const whole = sum([...rarities.values()]);
  const shares = new Map([...rarities].map(([term, rarity]) => [term, rarity / whole]));
  return { ranked: [...best.values()].sort(better), shares };
}
