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

/** Draws the entries around the event at this time, or else around the next one. Gives that event's time. */
function drawSession(session, at) {
  const entries = entriesOf(eventsOf(session));
  const all = entries.flat();
  const target = all.find((event) => event.at === at) ?? all.find((event) => event.at > at) ?? all[0];
  const place = entries.findIndex((events) => events.includes(target));
  const [start, end] = [Math.max(0, place - ENTRIES), place + ENTRIES];
  const days = [...new Set(session.quarters.map(({ sitting }) => sitting))];
  const branches = [...new Set(days.flatMap((sitting) => sitting.branches))];
  const { label, command } = session.resume ?? {};
  byId("session-title").textContent = session.title;
  byId("command").replaceChildren(...(command ? [element("code", command), copyButton(command, label)] : []));
  conversation.replaceChildren(
    element("p.facts.label", badges({ session, branches }), !session.notes && workDone(days)),
    moreEntries(session, entries, start, true),
    ...drawEntries(session, entries, start, end),
    moreEntries(session, entries, end, false),
  );
  return target?.at ?? at;
}

const nodesAt = (at) => [...conversation.querySelectorAll(`[data-at="${at.toString(16)}"]:not(a, .steps[open])`)];

/** How much of the node is above the top of the pane, as a share of its height. */
function scrolledPast(node) {
  const { top, height } = node.getBoundingClientRect();
  return (conversation.getBoundingClientRect().top - top) / height;
}

/** Unfolds the event at this time, and scrolls to it: `down` into it if that is given, or to its best marked word. */
function reveal(at, down) {
  for (const node of conversation.children) {
    if (!node.events?.some((event) => event.at === at)) continue;
    const fold = node.unfold ? node : (readerQuery.text || down) && node.querySelector("details");
    if (fold) fold.unfold();
  }
  const nodes = nodesAt(at);
  const marked = nodes.map((node) => ({ node, best: mark(node, readerQuery) })).find(({ best }) => best);
  const target = marked?.node ?? nodes[0];
  if (!target) return;
  target.classList.add("target");
  focusOn(target);
  if (target === conversation.querySelector("[data-at]")) conversation.scrollTop = 0;
  else target.scrollIntoView();
  if (down) {
    conversation.scrollTop += (down - scrolledPast(nodes[0])) * nodes[0].getBoundingClientRect().height;
  } else if (marked) {
    const isLow = marked.best.getBoundingClientRect().bottom > innerHeight - 60;
    marked.best.scrollIntoView({ block: isLow ? "center" : "nearest" });
  }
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
    reveal(drawSession(session, parseInt(view.at, 16)), Number(view.down));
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
  const visible = [...conversation.querySelectorAll("[data-at]:not(a, .steps[open])")].filter(inView);
  if (!visible.length) return;
  const view = currentView();
  const { at } = (visible.find(({ dataset }) => dataset.at === view.at) ?? visible[0]).dataset;
  const down = scrolledPast(nodesAt(at)[0]);
  rememberPlace({ at, down: down > 0 && down.toFixed(4) });
  reader.dataset.place = `${view.session} ${at}`;
}

whenSettled(conversation, "scroll", followScrolling);
conversation.addEventListener("filled", ({ target }) => mark(target, readerQuery));
