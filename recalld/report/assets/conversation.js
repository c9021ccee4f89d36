// Shows a session's events: what was said in full, and what was done in between folded away.

const TYPED = new Set(["prompt", "slash", "aside", "answer", "note"]);
const TOLD = new Set(["reply", "question", "plan", "summary"]);
const STEPS = { read: "read", edit: "edit", run: "command", task: "task update" };
const SENDERS = { agent: "Another agent", scheduled: "A schedule", sdk: "A script", channel: "A channel" };
const NOTES = {
  model: "Note pinned by the model",
  step: "Next step",
  dismissed: "Item dismissed",
  goal: "Goal",
  fresh: "Hand-off started over",
  removed: "Note or correction removed",
};
const LONG = 2500; // Characters. A longer text is folded, unless it is a reply.
const GROUP = 200; // The most steps in one fold.

function speakerOf({ kind, status }, { agent, user }) {
  const names = {
    aside: `${user}, meanwhile`,
    note: NOTES[status] ?? "Note",
    message: SENDERS[status] ?? "A message",
    paste: "Pasted",
    reply: agent,
    question: `${agent} asks`,
    plan: status === "approved" ? "Approved plan" : `${agent}'s plan`,
    summary: `${agent}'s summary`,
    read: "Read",
    edit: "Edited",
    run: "Ran",
    task: "Task",
    commit: "Committed",
    pr: "Pull request",
    interrupt: "Interrupted",
  };
  return names[kind] ?? (TYPED.has(kind) ? user : kind);
}

/** Arrays of events, one for each entry: consecutive steps of one day go together. */
function entriesOf(events) {
  const entries = [];
  for (const event of events) {
    if (!event.text && ["prompt", "message"].includes(event.kind)) continue; // It only marks the start of a turn.
    const last = entries.at(-1);
    const joins = event.kind in STEPS && last?.[0].kind in STEPS && dayOf(last[0].at) === dayOf(event.at);
    if (joins && last.length < GROUP) last.push(event);
    else entries.push([event]);
  }
  return entries;
}

function dated(node, { at }) {
  node.dataset.at = at.toString(16);
  return node;
}

function entry(events, session) {
  const [event] = events;
  if (event.kind in STEPS) return dated(steps(events, session), event);
  const isMilestone = ["commit", "pr", "interrupt"].includes(event.kind);
  return dated(isMilestone ? milestone(event, session) : message(event, session), event);
}

function message(event, session) {
  const { kind, at, text, detail } = event;
  const time = Object.assign(eventLink("a", session, at, element("time", clock(at))), {
    title: "Link to this message",
  });
  const content = () => {
    const said = TOLD.has(kind) ? markdown(text) : written("p.verbatim", text);
    const context = detail && written("p.quiet.verbatim", detail);
    return kind === "answer" ? [context, said] : [said, context];
  };
  const isFolded = kind === "paste" || kind === "summary" || (kind !== "reply" && text.length > LONG);
  const start = () => written("span.start", withoutMarks(text.slice(0, 200)), text.length > 200 && "…");
  const body = isFolded ? folded("long", [start(), element("span.label", "Fold")], content) : content();
  const style = TYPED.has(kind) ? "typed" : TOLD.has(kind) ? "told" : "relayed";
  return element(`div.${style}`, element("p.speaker.label", speakerOf(event, session), time), body);
}

function milestone(event, session) {
  const { kind, text, ref } = event;
  const what = kind === "pr" ? externalLink(text) : [kind === "commit" && ref && [element("code", ref), " "], text];
  return element("p.milestone", element("strong.label", speakerOf(event, session)), " ", written("span", what));
}

function steps(events, session) {
  const counts = Object.entries(STEPS).map(([kind, noun]) => {
    const count = events.filter((event) => event.kind === kind).length;
    return count && counted(count, noun);
  });
  const failures = events.filter(({ status }) => status === "failed").length;
  const summary = element("span.label", dotted(...counts), failures && element("span.failed", ` · ${failures} failed`));
  return folded("steps", summary, () => events.map((event) => dated(step(event, session), event)));
}

function step(event, session) {
  const { text, status, detail } = event;
  const state = status && status !== "ok" && status.replace("_", " ");
  return element(
    "div.step",
    element("span.quiet.label", speakerOf(event, session)),
    element(
      "p",
      element("code.verbatim", text),
      state && element(`span.label.${status === "failed" ? "failed" : "quiet"}`, ` ${state}`),
    ),
    detail && element("samp.verbatim", detail),
  );
}
