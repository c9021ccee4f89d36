// Lists what a search found, best first.

function hitRow({ sitting, event, snippet }, query) {
  const { session } = sitting;
  const found = written("span.snippet", element("strong.label", speakerOf(event, session), ": "), snippet);
  mark(found, query);
  const when = element("time", `${shortDate(event.at)}, ${clock(event.at)}`);
  const facts = element("span.facts", when, badges({ session, branches: sitting.branches.slice(-1) }));
  return eventLink("a.row.hit", session, event.at, written("span.title", sitting.title), found, facts);
}

/** Yields { nodes, more, status }, a page at a time. */
async function* resultPages(view, signal) {
  const query = parseQuery(view.q);
  let [count, exact] = [0, 0];
  for await (const { hits, more } of search(query, admitting(view), signal)) {
    count += hits.length;
    exact += hits.filter((hit) => hit.exact).length;
    const status = dotted(
      more ? `The first ${count} results` : counted(count, "result"),
      query.wanted.size ? "best first" : "newest first",
      query.phrases.length && `${exact || "none"} with the exact phrase`,
    );
    const nothing = activeFilters(view).length ? "Nothing found with these filters." : "Nothing found.";
    yield { nodes: hits.map((hit) => hitRow(hit, query)), more, status: count ? status : nothing };
  }
}
