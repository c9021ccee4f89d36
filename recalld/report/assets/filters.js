// The filters: a calendar, and lists of months, files, branches and agents. A second click on one clears it.

const FILTERS = {
  month: { holds: (sitting, month) => sitting.month === month, label: (month) => monthName(noonOf(month)) },
  day: { holds: (sitting, day) => sitting.day === day, label: (day) => shortDate(noonOf(day)) },
  file: { holds: (sitting, path) => sitting.files.has(path), label: (path) => `Changed ${path}` },
  branch: { holds: (sitting, branch) => sitting.branches.includes(branch), label: (branch) => `On ${branch}` },
  agent: { holds: (sitting, agent) => sitting.session.agent === agent, label: (agent) => `With ${agent}` },
};
const CHOICES = { first: 6, more: 100 };

const activeFilters = (view) => Object.keys(FILTERS).filter((name) => view[name]);

/** Tells whether a sitting passes the view's filters, but for those `ignored`. */
function admitting(view, ...ignored) {
  const names = activeFilters(view).filter((name) => !ignored.includes(name));
  return (sitting) => names.every((name) => FILTERS[name].holds(sitting, view[name]));
}

function filterButton(name, view, filter, value, ...children) {
  const picked = view[filter] === value;
  const changes = { ...(filter === "month" && { day: "" }), [filter]: picked ? "" : value };
  const node = button(name, () => go({ ...changes, pane: currentView().session && "list" }), ...children);
  node.setAttribute("aria-pressed", picked);
  Object.assign(node.dataset, { filter, value });
  return node;
}

function calendar(view) {
  const passing = sittings.filter(admitting(view, "day", "month"));
  const month = view.day?.slice(0, 7) ?? view.month ?? passing[0]?.month;
  if (!month) return null;
  const days = grouped(
    passing.filter((sitting) => sitting.month === month),
    ({ day }) => day,
  );
  const longest = Math.max(...[...days.values()].map(minutesWorked));
  const date = new Date(noonOf(month));
  const cells = [5, 6, 7, 8, 9, 10, 11].map((monday) => element("span", weekdayLetter(new Date(2026, 0, monday))));
  for (let blank = (date.getDay() + 6) % 7; blank > 0; blank--) cells.push(element("span"));
  for (const shown = date.getMonth(); date.getMonth() === shown; date.setDate(date.getDate() + 1)) {
    const [some, number] = [days.get(dayOf(date)), String(date.getDate())];
    cells.push(some ? filterButton("day", view, "day", dayOf(date), number) : element("span", number));
    if (!some) continue;
    const minutes = minutesWorked(some);
    const label = `${shortDate(date)}: ${counted(some.length, "session")}, ${duration(minutes)}`;
    Object.assign(filled(cells.at(-1), minutes / longest), { title: label }).setAttribute("aria-label", label);
  }
  const title = element("h2", monthName(noonOf(month)), element("span.quiet", "shaded by time worked"));
  return element("div", title, element("div.calendar", cells));
}

/** A list of bars. `amounts` maps each value of the filter to a number, which `format` words. */
function choices(view, filter, { title, unit, amounts, format = String, label = (value) => element("span", value) }) {
  const entries = [...amounts];
  if (entries.length < (filter === "file" || view[filter] ? 1 : 2)) return null;
  const most = entries.reduce((largest, [, amount]) => Math.max(largest, amount), 0);
  const choice = ([value, amount]) => {
    const parts = [element("span.name", label(value)), element("span.amount", format(amount))];
    return Object.assign(filled(filterButton("bar", view, filter, value, parts), amount / most), { title: value });
  };
  const root = element("div", element("h2", title, element("span.quiet", unit)));
  const extend = (start, end) => {
    const added = entries.slice(start, end).map(choice);
    const showMore = () => {
      more.remove();
      extend(end, end + CHOICES.more)[0].focus();
    };
    const more = button("more", showMore, `${(entries.length - end).toLocaleString("en")} more`);
    root.append(...added, end < entries.length ? more : "");
    return added;
  };
  extend(0, Math.max(CHOICES.first, entries.findIndex(([value]) => value === view[filter]) + 1));
  return root;
}

function pathLabel(path) {
  const cut = path.lastIndexOf("/") + 1;
  return [element("span.folder", path.slice(0, cut)), element("span", path.slice(cut))];
}

/** Each list counts what passes the other filters, so a number is what a click on it will show. */
function showFilters(view) {
  const passing = (...ignored) => sittings.filter(admitting(view, ...ignored));
  const sessionsBy = (filter, valuesOf) => holders(bySession(passing(filter)).map((days) => days.flatMap(valuesOf)));
  const months = [...grouped(passing("month", "day"), ({ month }) => month)];
  const counting = (filter, title, valuesOf, label) =>
    choices(view, filter, { title, unit: "sessions", amounts: sessionsBy(filter, valuesOf), label });
  const parts = [
    calendar(view),
    choices(view, "month", {
      title: "Months",
      unit: "time worked",
      amounts: months.map(([month, some]) => [month, minutesWorked(some)]),
      format: duration,
      label: FILTERS.month.label,
    }),
    counting("file", "Changed files", ({ files }) => [...files.keys()], pathLabel),
    counting("branch", "Branches", ({ branches }) => branches),
    counting("agent", "Agents", ({ session }) => [session.agent]),
  ];
  const chips = activeFilters(view).map((name) => {
    const chip = filterButton("chip", view, name, view[name], element("span", FILTERS[name].label(view[name])));
    return Object.assign(chip, { title: "Clear this filter" });
  });

  const focused = document.activeElement.dataset;
  byId("choices").replaceChildren(...parts.filter(Boolean));
  byId("chips").replaceChildren(...chips);
  if (!focused.filter) return;
  const isSame = ({ dataset }) => dataset.filter === focused.filter && dataset.value === focused.value;
  [...byId("choices").querySelectorAll("button")].find(isSame)?.focus({ preventScroll: true });
}
