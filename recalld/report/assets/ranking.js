// Scores passages as `recall search` does: by BM25 of the passage, of its turn and of its session.
// In a segment each term is written as one letter, so that searching a string finds terms and phrases.

let lastYield = 0;

/** Lets the browser draw and take input, if it has waited for long. Throws once `signal` is aborted. */
async function yieldToBrowser(signal) {
  if (performance.now() - lastYield > 25) {
    await new Promise((resume) => setTimeout(resume));
    lastYield = performance.now();
  }
  signal?.throwIfAborted();
}

/** The segments, and the length in terms of every passage, turn and session. */
const searchIndex = once(async () => {
  const segments = [];
  const lengths = { passage: [], turn: [], session: [] };
  for (const node of dataNodes("segment")) {
    const segment = parsed(node);
    const passages = segment.passages.map(([session, place, turn, kind, emphasis, text]) => {
      lengths.turn[turn] = (lengths.turn[turn] ?? 0) + text.length;
      lengths.session[session] = (lengths.session[session] ?? 0) + text.length;
      return { passage: lengths.passage.push(text.length) - 1, session, place, turn, kind, emphasis, text };
    });
    segments.push({ letters: new Map(segment.letters), passages });
    await yieldToBrowser();
  }
  return { segments, lengths };
});

/** The passages that have a term of the query, and for each term its passages, once for each time that they hold it. */
async function lookUp(query, segments, signal) {
  const found = [];
  const occurrences = query.wanted.map(() => []);
  for (const { letters, passages } of segments) {
    await yieldToBrowser(signal);
    const spell = (terms) => terms.map((term) => letters.get(term) ?? " ").join("");
    const [wanted, pairs, phrases] = [spell(query.wanted), query.pairs.map(spell), query.phrases.map(spell)];
    const anyWanted = new RegExp(`[${wanted}]`, "g");
    for (const passage of passages) {
      const held = passage.text.match(anyWanted);
      if (!held) continue;
      for (const letter of held) occurrences[wanted.indexOf(letter)].push(passage);
      const holds = (phrase) => passage.text.includes(phrase);
      const paired = held.length > 1 ? [...new Set(pairs.filter(holds).join(""))] : [];
      const exact = phrases.length > 0 && phrases.every(holds);
      found.push({ passage, exact, paired: paired.map((letter) => wanted.indexOf(letter)) });
    }
  }
  return { found, occurrences };
}

/** A term's share of the query, by its rarity. `counts` has a Map for each term, of the texts that hold it. */
function sharesOf(counts, among) {
  const rarities = counts.map(({ size }) => Math.log(1 + (among - size + 0.5) / (size + 0.5)));
  return rarities.map((rarity) => rarity / sum(rarities));
}

/** Scores the texts with these lengths. One of average length that holds every term once gets 1. */
function bm25(counts, shares, lengths, [k1, b]) {
  const scores = new Float32Array(lengths.length);
  const mean = sum(lengths) / lengths.length;
  counts.forEach((ofTerm, term) => {
    for (const [text, count] of ofTerm) {
      scores[text] += (shares[term] * count * (k1 + 1)) / (count + k1 * (1 - b + (b * lengths[text]) / mean));
    }
  });
  return scores;
}

/** Every passage that has a term of the query, with its score. It is `exact` if it has every quoted phrase. */
async function scoredPassages(query, signal) {
  const { segments, lengths } = await searchIndex();
  const { found, occurrences } = await lookUp(query, segments, signal);
  const countsBy = (scale) => occurrences.map((passages) => countEach(passages.map((passage) => passage[scale])));
  const [inPassages, inTurns, inSessions] = ["passage", "turn", "session"].map(countsBy);
  await yieldToBrowser(signal);
  const shares = sharesOf(inPassages, Math.max(lengths.passage.length, RULES.bm25.sample));
  const passages = bm25(inPassages, shares, lengths.passage, RULES.bm25.passage);
  const turns = bm25(inTurns, shares, lengths.turn, RULES.bm25.longer);
  const whole = bm25(inSessions, sharesOf(inSessions, sessions.length), lengths.session, RULES.bm25.longer);
  const { weights } = RULES;
  return found.map(({ passage, exact, paired }) => {
    const context = weights.turn * turns[passage.turn] + weights.session * whole[passage.session];
    const bonus = weights.phrase * sum(paired.map((term) => shares[term] ?? 0));
    const score = (passages[passage.passage] + context) * weights.kinds[passage.kind] + bonus;
    return { passage, exact, score: score * passage.emphasis };
  });
}
