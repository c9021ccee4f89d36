// The pane that shows the open session, around the event that the address names.

const ENTRIES = 150; // Drawn at a time, in each direction.
const reader = byId("reader");
const conversation = byId("conversation");

let readerQuery = parseQuery("");

function drawEntries(session, entries, start, end) {
  return entries.slice(start, end).flatMap((events, place) => {
    const before = entries[start + place - 1];
    const opensDay = !before || dayOf(before[0].at) !== dayOf(events[0].at);
    const node = Object.assign(entry(events, session), { events });
    if (readerQuery.text) mark(node, readerQuery);
    return opensDay ? [element("h3.date.label", longDate(events[0].at)), node] : node;
  });
}

/** A button that draws the entries before or after `edge` in its place. */
function moreEntries(session, entries, edge, earlier) {
  const [start, end] = earlier ? [Math.max(0, edge - ENTRIES), edge] : [edge, Math.min(entries.length, edge + ENTRIES)];
  if (start >= end) return "";
  const showMore = () => {
    const nodes = drawEntries(session, entries, start, end);
    const next = moreEntries(session, entries, earlier ? start : end, earlier);
    more.replaceWith(...(earlier ? [next, ...nodes] : [...nodes, next]));
    focusOn(nodes.at(earlier ? -1 : 0));
    if (earlier) nodes.at(-1).scrollIntoView();
  };
  const more = button("more.label", showMore, earlier ? "Show earlier" : "Show later");
  return more;
}

function drawSession(session, at) {
  const entries = entriesOf(eventsOf(session));
  const holding = (test) => entries.findIndex((events) => events.some(test));
  const place = [holding((event) => event.at === at), holding((event) => event.at > at), 0].find((found) => found >= 0);
  const [start, end] = [Math.max(0, place - ENTRIES), place + ENTRIES];
  const days = [...new Set(session.quarters.map(({ sitting }) => sitting))];
  const branches = [...new Set(days.flatMap((sitting) => sitting.branches))];
  const facts = !session.notes && [workDone(days), element("code", session.id)];
  byId("session-title").textContent = days[0].title;
  conversation.replaceChildren(
    element("p.facts.label", badges({ session, branches }), facts),
    moreEntries(session, entries, start, true),
    ...drawEntries(session, entries, start, end),
    moreEntries(session, entries, end, false),
  );
  return entries[place];
}

/** Scrolls to the event at this time, or to the best of its marked words, and opens the fold that hides it. */
function reveal(events, at) {
  const nodes = [...conversation.children].filter((node) => node.events?.some((event) => event.at === at));
  for (const node of nodes) {
    const fold = node.unfold ? node : readerQuery.text && node.querySelector("details");
    if (fold) fold.unfold();
  }
  const exact = [...conversation.querySelectorAll(`[data-at="${at.toString(16)}"]:not(.steps, a)`)];
  const marked = exact.map((node) => ({ node, best: mark(node, readerQuery) })).find(({ best }) => best);
  const target =
    marked?.node ?? exact[0] ?? [...conversation.children].find((node) => events && node.events === events);
  if (!target) return;
  target.classList.add("target");
  if (target === conversation.querySelector("[data-at]")) conversation.scrollTop = 0;
  else target.scrollIntoView();
  const bottom = conversation.getBoundingClientRect().bottom;
  if (marked?.best.getBoundingClientRect().bottom > bottom - 60) marked.best.scrollIntoView({ block: "center" });
  marked?.best.scrollIntoView({ block: "nearest", inline: "nearest" });
  focusOn(target);
}

/** Opens the session at its event. If it is shown there already and no link was `followed`, only the marks change. */
function showReader(view, followed) {
  const session = sessions.find(({ id }) => id === view.session);
  const query = parseQuery(view.q ?? "");
  const markedAnew = query.text !== readerQuery.text;
  const place = session ? `${view.session} ${view.at}` : "";
  const wasCovered = document.body.classList.contains("listing");
  readerQuery = query;
  reader.hidden = !session;
  document.body.classList.toggle("reading", Boolean(session));
  document.body.classList.toggle("listing", view.pane === "list");
  byId("missing").hidden = !view.session || Boolean(session);
  if (session && (place !== reader.dataset.place || followed)) {
    const at = parseInt(view.at, 16) || session.quarters[0].at;
    reveal(drawSession(session, at), at);
  } else if (session && markedAnew) {
    mark(conversation, query);
  } else if (session && wasCovered && !view.pane) {
    focusOn(conversation);
  }
  reader.dataset.place = place;
}

/** Keeps the address at the event in view, as the reader scrolls. */
function followScrolling() {
  if (reader.hidden) return;
  const { top, bottom } = conversation.getBoundingClientRect();
  const inView = (node) => node.getBoundingClientRect().bottom > top + 40 && node.getBoundingClientRect().top < bottom;
  const visible = [...conversation.querySelectorAll("[data-at]:not(a)")].filter(inView);
  const { session, at } = currentView();
  if (!visible.length || visible.some(({ dataset }) => dataset.at === at)) return;
  rememberPlace({ at: visible[0].dataset.at });
  reader.dataset.place = `${session} ${visible[0].dataset.at}`;
}

whenSettled(conversation, "scroll", followScrolling);
conversation.addEventListener("filled", ({ target }) => mark(target, readerQuery));
