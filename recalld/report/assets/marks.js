// Finds a query's words in text, to mark them and to choose the snippet.

const SNIPPET = { before: 50, length: 220 }; // Characters.

/** Where the query's words stand, as { start, end, terms }, in order and without overlap. */
function matchesIn(text, query) {
  if (!query.wanted.length) {
    const found = query.text ? [...text.matchAll(query.literal)] : [];
    return found.map(({ 0: same, index }) => ({ start: index, end: index + same.length, terms: [] }));
  }
  const matches = [];
  for (const match of [...piecesIn(text, PIECE), ...piecesIn(text, IDEOGRAPH)].sort((a, b) => a.start - b.start)) {
    match.terms = match.terms.filter((term) => query.wanted.includes(term));
    if (!match.terms.length) continue;
    match.start = Math.max(match.start, matches.at(-1)?.end ?? 0);
    if (match.start < match.end) matches.push(match);
  }
  return matches;
}

/** The match that starts the stretch with the most different words of the query, closest together. */
function bestMatch(matches) {
  let best = { worth: -Infinity };
  matches.forEach((match, place) => {
    const held = new Set();
    let end = match.end;
    for (const next of matches.slice(place, place + 40)) {
      if (next.end - match.start > SNIPPET.length - SNIPPET.before) break;
      if (next.terms.some((term) => !held.has(term))) end = next.end;
      next.terms.forEach((term) => held.add(term));
    }
    const worth = held.size - (end - match.start) / SNIPPET.length;
    if (worth > best.worth) best = { worth, match };
  });
  return best.match;
}

/** The part of the text that shows best why it was found, on one line. */
function snippet(text, query) {
  const line = withoutMarks(text)
    .replace(/\|[-:|\s]*/g, "| ")
    .replace(/\s+/g, " ")
    .trim();
  const at = bestMatch(matchesIn(line, query))?.start ?? 0;
  const from = Math.max(0, at - SNIPPET.before);
  const start = from > 0 ? from + line.slice(from, at).indexOf(" ") + 1 : 0;
  const end = start + SNIPPET.length;
  return `${start ? "…" : ""}${line.slice(start, end)}${end < line.length ? "…" : ""}`;
}

/** Marks the query's words in the history's text under `root`, in place of earlier marks. Gives the best mark. */
function mark(root, query) {
  for (const old of root.querySelectorAll("mark")) old.replaceWith(old.textContent);
  root.normalize();
  const nodes = [];
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    if (!walker.currentNode.parentElement.closest(".label")) nodes.push(walker.currentNode);
  }
  const marks = [];
  let offset = 0;
  for (const node of nodes) {
    const text = node.data;
    const parts = document.createDocumentFragment();
    let done = 0;
    for (const { start, end, terms } of matchesIn(text, query)) {
      marks.push({ start: offset + start, end: offset + end, terms, node: element("mark", text.slice(start, end)) });
      parts.append(text.slice(done, start), marks.at(-1).node);
      done = end;
    }
    if (done) node.replaceWith(parts, text.slice(done));
    offset += text.length;
  }
  return bestMatch(marks)?.node;
}
