// Lists the sittings by month and day, newest first.

const TIMELINE = { days: 30, results: 3, files: 4 };

function badges({ session, branches }) {
  const agent = !session.notes && element("span.agent", session.agent, session.unattended && ", unattended");
  return [agent, branches.map((branch) => element("span.branch", branch))];
}

/** What came of a sitting: its pull requests and commits, or else the files that it changed most. */
function outcome({ pulls, commits, files }) {
  const names = [...new Set(files.map((path) => path.split("/").at(-1)))].slice(0, TIMELINE.files);
  const line = ({ text, url }) => written(`span.outcome.${url ? "pull" : "commit"}`, text);
  const results = [...pulls, ...commits].map(line);
  const more = (count) => count > 0 && ` (+${count} more)`;
  if (results.length > TIMELINE.results) results[TIMELINE.results - 1].append(more(results.length - TIMELINE.results));
  if (results.length) return results.slice(0, TIMELINE.results);
  return files.length > 0 && element("span.outcome", `Changed ${names.join(", ")}`, more(files.length - names.length));
}

/** Builds a sitting's row. With a `file`, it leads to the sitting's first edit of it. */
function sittingRow(sitting, file) {
  const { session, at, day } = sitting;
  const isEdit = (event) => event.kind === "edit" && event.text === file && dayOf(event.at) === day;
  const began = session.quarters[0].sitting;
  const facts = dotted(workDone([sitting]), began !== sitting && `began ${shortDate(began.at)}`);
  return eventLink(
    "a.row",
    session,
    file ? eventsOf(session).find(isEdit).at : at,
    element("time", clock(at)),
    written("span.title", session.title),
    outcome(sitting),
    element("span.facts", badges(sitting), facts),
  );
}

/** A day's heading and rows. The sessions that no person drove are folded, unless there are no others. */
function dayRows(some, file) {
  const rows = (sittings) => sittings.map((sitting) => sittingRow(sitting, file));
  const own = some.filter(({ session }) => !session.unattended);
  const others = some.filter(({ session }) => session.unattended);
  const summary = `${counted(others.length, "session")} run by agents or scripts`;
  const fold = others.length > 0 && folded("fold", summary, () => rows(others), !own.length);
  return [element("h3.date", longDate(some[0].at)), ...rows(own), fold];
}

/** Yields { nodes, more, status }, a page at a time. */
function* timelinePages(view) {
  const shown = sittings.filter(admitting(view));
  const periods = grouped(shown, ({ at }) => view.days ?? monthOf(at));
  const days = [...grouped(shown, ({ day }) => day).values()];
  const all = counted(sessionCount(sittings), "session");
  const status = activeFilters(view).length ? `${sessionCount(shown).toLocaleString("en")} of ${all}` : all;
  if (!shown.length) yield { nodes: [], status: sittings.length ? "No session matches." : "No sessions yet." };
  while (days.length) {
    const nodes = days.splice(0, TIMELINE.days).flatMap((some) => {
      const range = view.days ?? monthOf(some[0].at);
      const opensPeriod = periods.get(range)[0] === some[0];
      return [opensPeriod && periodSummary(range, periods.get(range), "days" in view), ...dayRows(some, view.file)];
    });
    yield { nodes: nodes.filter(Boolean), more: days.length > 0, status };
  }
}
