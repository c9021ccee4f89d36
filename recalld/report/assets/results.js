// Lists what a search found, best first.

function hitRow({ sitting, event, snippet }, query) {
  const { session } = sitting;
  const found = written("span.snippet", element("strong.label", event.speaker, ": "), snippet);
  mark(found, query);
  const when = element("time", `${shortDate(event.at)}, ${clock(event.at)}`);
  const facts = element("span.facts", when, badges({ session, branches: sitting.branches.slice(-1) }));
  return eventLink("a.row.hit", session, event.at, written("span.title", session.title), found, facts);
}

/** Buttons that complete the last word of what is typed. */
function completions(typed) {
  const last = typed.slice(-40).match(/[\p{L}\p{M}]{2,}$/u)?.[0];
  const complete = (word) => button("word", () => go({ q: typed.slice(0, -last.length) + word }), word);
  return element("p.words", last && completionsOf(last).map(complete));
}

/** Yields { nodes, more, status }, a page at a time. */
async function* resultPages(view, signal) {
  const query = parseQuery(view.q);
  const all = [];
  for await (const { hits, more } of search(query, admitting(view), signal)) {
    const nodes = hits.map((hit) => hitRow(hit, query));
    if (!all.length) nodes.unshift(completions(view.q));
    all.push(...hits);
    const status = dotted(
      more ? `The first ${all.length} results` : counted(all.length, "result"),
      query.wanted.length ? "best first" : "newest first",
      query.phrases.length && `${all.filter((hit) => hit.exact).length || "none"} with the exact phrase`,
    );
    const nothing = activeFilters(view).length ? "Nothing found with these filters." : "Nothing found.";
    yield { nodes, more, status: all.length ? status : nothing };
  }
}
