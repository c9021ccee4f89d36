// The filters: a range of days, and lists of months, files, branches and agents. A second click on one clears it.

const isWithin = (day, [first, last]) => first <= day && day <= last;

const FILTERS = {
  days: { holds: ({ day }, range) => isWithin(day, range.split("..")), label: rangeName },
  file: { holds: ({ files }, path) => files.includes(path), label: (path) => `Changed ${path}` },
  branch: { holds: ({ branches }, branch) => branches.includes(branch), label: (branch) => `On ${branch}` },
  agent: { holds: ({ session }, agent) => session.agent === agent, label: (agent) => `With ${agent}` },
};
const CHOICES = { first: 6, more: 100 };
const dateBoxes = [byId("from"), byId("to")];

const activeFilters = (view) => Object.keys(FILTERS).filter((name) => view[name]);

/** Tells whether a sitting passes the view's filters, but for the one `ignored`. */
function admitting(view, ignored) {
  const names = activeFilters(view).filter((name) => name !== ignored);
  return (sitting) => names.every((name) => FILTERS[name].holds(sitting, view[name]));
}

const choose = (filter, value) => go({ [filter]: value, pane: currentView().session && "list" });

function filterButton(name, view, filter, value, ...children) {
  const picked = view[filter] === value;
  const node = button(name, () => choose(filter, picked ? "" : value), ...children);
  Object.assign(node.dataset, { filter, value });
  return Object.assign(node, { ariaPressed: picked });
}

/** The weeks of the latest month that has a session in the range. */
function calendar(view, passing) {
  const [first, last] = endsOf(monthOf((sittings.find(admitting(view)) ?? passing[0])?.at));
  const days = grouped(passing, ({ day }) => day);
  const weeks = [];
  for (let monday = first - ((new Date(first).getDay() + 6) % 7) * DAY; monday <= last; monday += 7 * DAY) {
    weeks.push([0, 1, 2, 3, 4, 5, 6].map((place) => monday + place * DAY));
  }
  const minutesOn = (at) => minutesWorked(days.get(dayOf(at)) ?? []);
  const longest = Math.max(...weeks.flat().map(minutesOn));
  const dayCell = (at) => {
    const [some, number] = [days.get(dayOf(at)), new Date(at).getDate()];
    if (!some) return element("span", number);
    const label = `${shortDate(at)}: ${counted(some.length, "session")}, ${duration(minutesOn(at))}`;
    const cell = filled(filterButton("day", view, "days", rangeOf(at, at), number), minutesOn(at) / longest);
    return Object.assign(cell, { title: label, ariaLabel: label });
  };
  const weekCell = (week) =>
    week.some(minutesOn) ? filterButton("week", view, "days", rangeOf(week[0], week[6]), "Week") : element("span");
  const letters = weeks[0]?.map((at) => element("span", weekdayLetter(at)));
  byId("month").textContent = letters ? monthName(first) : "Days";
  const rows = weeks.map((week) => [week.map(dayCell), weekCell(week)]);
  return element("div.calendar", letters, element("span"), rows);
}

const barParts = (name, amount) => [written("span.name", name), element("span.amount", amount)];

/** Fills the list `#filter` with bars. `amounts` has a number for each value of the filter, which `format` words. */
function showChoices(view, filter, amounts, label, format = String) {
  const root = byId(filter);
  const most = amounts.reduce((largest, [, amount]) => Math.max(largest, amount), 0);
  const bar = ([value, amount]) =>
    filled(filterButton("bar", view, filter, value, barParts(label(value), format(amount))), amount / most);
  const extend = (start, end) => {
    const added = amounts.slice(start, end).map(bar);
    const showMore = () => {
      more.remove();
      extend(end, end + CHOICES.more)[0].focus();
    };
    const more = button("more", showMore, `${(amounts.length - end).toLocaleString("en")} more`);
    root.append(...added, end < amounts.length ? more : "");
    return added;
  };
  root.replaceChildren();
  extend(0, Math.max(CHOICES.first, amounts.findIndex(([value]) => value === view[filter]) + 1));
}

/** Counts the sessions that have each value. A count is of what passes the other filters, as a click will show. */
function sessionsWith(view, filter, valuesOf) {
  return [...holders(bySession(sittings.filter(admitting(view, filter))).map((days) => days.flatMap(valuesOf)))];
}

/** Lists the files whose paths hold every word in the box above them. */
function showFiles(view) {
  const typed = fold(byId("path").value).split(" ");
  const matches = ([path]) => typed.every((word) => fold(path).includes(word));
  const label = (path) => [element("span.quiet", path.replace(/[^/]*$/, "")), element("wbr"), path.split("/").at(-1)];
  showChoices(view, "file", sessionsWith(view, "file", ({ files }) => files).filter(matches), label);
}

function showFilters(view) {
  const focused = document.activeElement.dataset;
  const passing = sittings.filter(admitting(view, "days"));
  const months = [...grouped(passing, ({ at }) => monthOf(at))].map(([month, some]) => [month, minutesWorked(some)]);
  const ends = (view.days ?? rangeOf(sittings.at(-1)?.at, sittings[0]?.at)).match(/\d{4}-\d\d-\d\d/g);
  for (const [place, box] of dateBoxes.entries()) if (box !== document.activeElement) box.value = ends?.[place] ?? "";
  byId("calendar").replaceChildren(calendar(view, passing));
  showChoices(view, "days", months, rangeName, duration);
  showFiles(view);
  showChoices(view, "branch", sessionsWith(view, "branch", ({ branches }) => branches), String);
  showChoices(view, "agent", sessionsWith(view, "agent", ({ session }) => session.agent), String);
  const chip = (name) => filterButton("chip", view, name, view[name], element("span", FILTERS[name].label(view[name])));
  byId("chips").replaceChildren(...activeFilters(view).map(chip));
  const wasFocused = ({ dataset }) => dataset.filter === focused.filter && dataset.value === focused.value;
  [...byId("choices").querySelectorAll("[data-filter]")].find(wasFocused)?.focus({ preventScroll: true });
}

byId("path").oninput = () => showFiles(currentView());
byId("range").onchange = () => {
  const ends = dateBoxes.map(({ value }) => value);
  if (ends.every(Boolean)) choose("days", ends.join(".."));
};
