// Lists the sittings by month and day, newest first.

const TIMELINE = { rows: 50, commits: 3, files: 4 };

function badges({ session, branches }) {
  const agent = !session.notes && element("span.agent", session.agent, session.headless && ", unattended");
  return [agent, branches.map((branch) => element("span.branch", branch))];
}

/** What came of a sitting: its commits, or else the files that it changed most. */
function outcome({ commits, files }, lines) {
  const andMore = (all, shown) => (all > shown ? ` (+${all - shown} more)` : "");
  if (commits.length) {
    const shown = commits.slice(0, lines);
    return shown.map((subject, place) =>
      written("span.outcome.commit", subject, place === shown.length - 1 && andMore(commits.length, shown.length)),
    );
  }
  const names = [...new Set([...files.keys()].map((path) => path.split("/").at(-1)))].slice(0, TIMELINE.files);
  return files.size && element("span.outcome", `Changed ${names.join(", ")}${andMore(files.size, names.length)}`);
}

/** Builds a sitting's row. With a `file`, it leads to the sitting's first edit of it. */
function sittingRow(sitting, file) {
  const { session, at, day } = sitting;
  const isEdit = (event) => event.kind === "edit" && event.text === file && dayOf(event.at) === day;
  const began = session.quarters[0].sitting;
  return eventLink(
    "a.row",
    session,
    file ? eventsOf(session).find(isEdit).at : at,
    element("time", clock(at)),
    written("span.title", sitting.title),
    outcome(sitting, TIMELINE.commits),
    element(
      "span.facts",
      badges(sitting),
      dotted(workDone([sitting]), began !== sitting && `began ${shortDate(began.at)}`),
    ),
  );
}

/** Yields { nodes, more, status }, a page at a time. */
function* timelinePages(view) {
  const shown = sittings.filter(admitting(view));
  const months = grouped(shown, ({ month }) => month);
  const narrowed = activeFilters(view).some((name) => name !== "month");
  const all = counted(sessionCount(sittings), "session");
  const status = activeFilters(view).length ? `${sessionCount(shown).toLocaleString("en")} of ${all}` : all;
  if (!shown.length)
    yield { nodes: [], more: false, status: sittings.length ? "No session matches." : "No sessions yet." };
  for (let start = 0; start < shown.length; start += TIMELINE.rows) {
    const nodes = shown.slice(start, start + TIMELINE.rows).flatMap((sitting, place) => {
      const before = shown[start + place - 1];
      return [
        !view.day &&
          before?.month !== sitting.month &&
          monthSummary(sitting.month, months.get(sitting.month), narrowed),
        before?.day !== sitting.day && element(view.day ? "h2.date" : "h3.date", longDate(sitting.at)),
        sittingRow(sitting, view.file),
      ];
    });
    yield { nodes: nodes.filter(Boolean), more: start + TIMELINE.rows < shown.length, status };
  }
}
