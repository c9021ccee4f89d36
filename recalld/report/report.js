// Reads the page's data, fills in its sections, and filters the timeline.

const byId = (id) => document.getElementById(id);
const dataOf = (role) => [...document.querySelectorAll(`script[data-role=${role}]`)];
const folded = (text) => text.normalize("NFKC").toLowerCase();

const sessions = dataOf("outline")
  .map((node) => ({ ...JSON.parse(node.textContent), source: node.nextElementSibling }))
  .sort((a, b) => b.end - a.end);

let pickedDay = 0;
let filtering = 0; // Counts the runs of the filter, so that an outdated one can stop.

function eventsOf(session) {
  const rows = JSON.parse(session.source.textContent);
  return rows.map(([kind, at, text, status, detail, ref]) => ({ kind, at, text, status, detail, ref }));
}

function textOf(session) {
  const said = eventsOf(session).map((event) => `${event.kind === "commit" ? event.ref : event.detail} ${event.text}`);
  return [...said, session.branch, session.id].join("\n");
}

function tally(pairs) {
  const counts = new Map();
  for (const [key, count] of pairs) counts.set(key, (counts.get(key) ?? 0) + count);
  return counts;
}

function duration(milliseconds) {
  const minutes = Math.max(1, Math.round(milliseconds / 60_000));
  if (minutes < 90) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

/** The words around the first match, marked. */
function snippet(session, word) {
  const text = textOf(session).normalize("NFKC");
  const found = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu").exec(text);
  if (!found) return null;
  const end = found.index + found[0].length;
  const before = text.slice(Math.max(0, found.index - 40), found.index).split("\n").at(-1);
  const lead = before.length === 40 ? `…${before.slice(before.indexOf(" ") + 1)}` : before;
  return written("span.snippet", lead, element("mark", found[0]), text.slice(end, end + 160).split("\n")[0]);
}

function sessionRow(session, words) {
  const files = Object.keys(session.files).length;
  const facts = [
    counted(session.turns.length, "prompt"),
    files && counted(files, "file"),
    session.commits && counted(session.commits, "commit"),
    duration(session.end - session.start),
  ];
  const summary = element(
    "summary",
    element("time", clock(session.end)),
    written("span.title", session.title || session.id),
    element("span.facts", session.branch && element("span.chip", session.branch), facts.filter(Boolean).join(" · ")),
    words.length && snippet(session, words[0]),
  );
  const row = element("details.session.card", summary);
  row.ontoggle = () => {
    if (row.children.length > 1) return;
    const started = `Session ${session.id}, started ${shortDate(session.start)} at ${clock(session.start)}`;
    row.append(element("p.about.quiet", started), conversation(eventsOf(session)));
  };
  return row;
}

function showTimeline(shown, words) {
  const all = counted(sessions.length, "session");
  byId("count").textContent = shown.length === sessions.length ? all : `${shown.length.toLocaleString("en")} of ${all}`;
  const timeline = byId("timeline");
  timeline.replaceChildren();
  if (!shown.length) timeline.append(element("p.quiet", sessions.length ? "No session matches." : "No sessions yet."));
  appendPaged(timeline, shown, 50, (session, index) => {
    const opensDay = !index || midnight(shown[index - 1].end) !== midnight(session.end);
    return element("div", opensDay && element("h3.date", longDate(session.end)), sessionRow(session, words));
  });
}

/** Keeps the sessions that hold every word, pausing as it goes so that typing stays smooth. */
async function applyFilter() {
  const run = ++filtering;
  const words = folded(byId("filter").value).split(/\s+/).filter(Boolean);
  Object.assign(byId("day"), { hidden: !pickedDay, textContent: `${shortDate(pickedDay)} ×` });
  const shown = [];
  let resumed = performance.now();
  for (const session of sessions) {
    if (performance.now() - resumed > 30) {
      await new Promise((resume) => setTimeout(resume));
      if (run !== filtering) return;
      resumed = performance.now();
    }
    if (pickedDay && !session.turns.some((at) => midnight(at) === pickedDay)) continue;
    if (words.every((word) => (session.text ??= folded(textOf(session))).includes(word))) shown.push(session);
  }
  showTimeline(shown, words);
}

function pick(day, text) {
  pickedDay = day;
  byId("filter").value = text;
  applyFilter();
  byId("sessions").querySelector(".tools").scrollIntoView({ block: "nearest" });
}

function showOverview() {
  const prompts = tally(sessions.flatMap((session) => session.turns.map((at) => [midnight(at), 1])));
  const edits = tally(sessions.flatMap((session) => Object.entries(session.files)));
  const sum = (amount) => sessions.reduce((total, session) => total + amount(session), 0);
  const totals = {
    Sessions: sessions.length,
    Prompts: sum((session) => session.turns.length),
    Files: edits.size,
    Commits: sum((session) => session.commits),
  };
  for (const [name, total] of Object.entries(totals)) {
    byId("totals").append(element("div", element("dt", name), element("dd", total.toLocaleString("en"))));
  }
  const first = sessions.reduce((at, session) => Math.min(at, session.start), Infinity);
  byId("span").textContent = sessions.length ? `${shortDate(first)} – ${shortDate(sessions[0].end)}` : "";
  byId("chart").append(activity(prompts, (day) => pick(day, "")));
  if (prompts.size) byId("peak").textContent = `, up to ${Math.max(...prompts.values())}`;
  byId("files").append(changedFiles(edits, (path) => pick(0, path)));
  const handoff = JSON.parse(dataOf("handoff")[0].textContent);
  byId("handoff").append(handoff.trim() ? markdown(handoff) : element("p.quiet", "No hand-off yet."));
}

showOverview();
applyFilter();
byId("filter").oninput = applyFilter;
byId("day").onclick = () => pick(0, byId("filter").value);
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === byId("filter")) return;
  event.preventDefault();
  byId("filter").focus();
};
