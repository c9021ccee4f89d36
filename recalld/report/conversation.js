// Shows one session's events: what was said in full, and what was done in between folded away.

const TYPED = { prompt: "You", slash: "You", aside: "You, meanwhile", answer: "You", note: "Note" };
const TOLD = { reply: "Claude", question: "Claude asks", plan: "Plan", summary: "Summary" };
const STEPS = { read: "read", edit: "edit", run: "command", task: "task update" };

function conversation(events) {
  const groups = [];
  for (const event of events) {
    const last = groups.at(-1);
    if (event.kind in STEPS && last?.[0].kind in STEPS) last.push(event);
    else groups.push([event]);
  }
  const root = element("div.conversation");
  appendPaged(root, groups, 300, (group) => (group[0].kind in STEPS ? steps(group) : message(group[0])));
  return root;
}

function message({ kind, at, text, detail, ref }) {
  const said = (speaker, ...body) => [element("p.speaker", speaker, element("time", clock(at))), ...body];
  const context = detail && written("p.quiet.verbatim", detail);
  if (kind in TYPED) return element("div.typed", said(TYPED[kind], context, written("p.verbatim", text)));
  if (kind in TOLD) return element("div.told", said(TOLD[kind], element("div.prose", markdown(text)), context));
  const label = { commit: `Committed ${ref}`, pr: "Pull request", interrupt: "Interrupted" }[kind] ?? kind;
  return element("p.milestone", element("strong", label), " ", written("span", text));
}

function steps(events) {
  const tally = Object.entries(STEPS)
    .map(([kind, noun]) => [events.filter((event) => event.kind === kind).length, noun])
    .filter(([number]) => number)
    .map(([number, noun]) => counted(number, noun));
  const failures = events.filter((event) => event.status === "failed").length;
  const summary = element("summary", tally.join(" · "), failures && element("span.failed", ` · ${failures} failed`));
  const root = element("details.steps", summary);
  appendPaged(root, events, 200, ({ kind, text, status, detail }) => {
    const outcome = status && status !== "ok" ? `  (${status.replace("_", " ")})` : "";
    const body = element("span.verbatim", text, outcome, detail && `\n${detail}`);
    return element(status === "failed" ? "p.step.failed" : "p.step", element("span.quiet", kind), body);
  });
  return root;
}
