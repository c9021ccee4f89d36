// Shows a session's events: what was said in full, and what was done in between folded away.

const TYPED = new Set(["prompt", "slash", "aside", "answer", "note"]);
const TOLD = new Set(["reply", "question", "plan", "summary"]);
const STEPS = { read: "read", edit: "edit", run: "command", task: "task update" };
const LONG = 2500; // Characters. A longer text is folded, unless it is a reply.
const GROUP = 200; // The most steps in one fold.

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
  if (event.kind in STEPS) return dated(steps(events), event);
  const isMilestone = ["commit", "pr", "interrupt"].includes(event.kind);
  return dated(isMilestone ? milestone(event) : message(event, session), event);
}

function message(event, session) {
  const { kind, at, text, detail } = event;
  const time = eventLink("a", session, at, element("time", clock(at)));
  time.title = "Link to this message";
  const content = () => {
    const said = TOLD.has(kind) ? markdown(text) : written("p.verbatim", text);
    const context = detail && written("p.quiet.verbatim", detail);
    return kind === "answer" ? [context, said] : [said, context];
  };
  const isFolded = kind === "paste" || kind === "summary" || (kind !== "reply" && text.length > LONG);
  const start = () => written("span.start", withoutMarks(text.slice(0, 200)), text.length > 200 && "…");
  const body = isFolded ? folded("long", [start(), element("span.label", "Fold")], content) : content();
  const style = TYPED.has(kind) ? "typed" : TOLD.has(kind) ? "told" : "relayed";
  return element(`div.${style}`, element("p.speaker.label", event.speaker, time, copyButton(text)), body);
}

function milestone(event) {
  const { kind, text, ref } = event;
  const what = kind === "pr" ? externalLink(text) : [kind === "commit" && ref && [element("code", ref), " "], text];
  return element("p.milestone", element("strong.label", event.speaker), " ", written("span", what));
}

function steps(events) {
  const counts = Object.entries(STEPS).map(([kind, noun]) => {
    const count = events.filter((event) => event.kind === kind).length;
    return count > 0 && counted(count, noun);
  });
  const failures = events.filter(({ status }) => status === "failed").length;
  const failed = failures > 0 && element("span.failed", ` · ${failures} failed`);
  const content = () => events.map((event) => dated(step(event), event));
  return folded("steps", element("span.label", dotted(...counts), failed), content);
}

function step(event) {
  const { kind, text, status, detail } = event;
  const isCut = kind === "run" && text.endsWith("…");
  const state = dotted(status !== "ok" && status.replace("_", " "), isCut && "only its start was stored");
  return element(
    "div.step",
    element("span.quiet.label", event.speaker),
    element(
      "p",
      element("code.verbatim", text),
      state && element(`span.label.${status === "failed" ? "failed" : "quiet"}`, ` ${state}`),
    ),
    kind === "run" && copyButton(text, isCut ? "Copy start" : "Copy"),
    detail && element("samp.verbatim", detail),
  );
}
