// The calendar of activity and the list of most changed files.

const WEEKS = { fewest: 36, most: 520 };

/** A column per week, ending with the last active one. `prompts` maps a local midnight to a count. */
function calendar(prompts, onpick) {
  const days = [...prompts.keys()].filter((day) => day > 0);
  if (!days.length) return element("p.quiet", "No prompts yet.");
  const last = Math.max(...days);
  const spanned = Math.ceil((last - Math.min(...days)) / (7 * 86_400_000)) + 1;
  const weeks = Math.min(Math.max(spanned, WEEKS.fewest), WEEKS.most);
  const busiest = Math.max(...prompts.values());
  const day = new Date(last);
  day.setDate(day.getDate() - ((day.getDay() + 6) % 7) - 7 * (weeks - 1)); // A Monday.
  const root = element("div.weeks");
  for (let week = 0; week < weeks; week++) {
    const month = day.getMonth() === 0 ? String(day.getFullYear()) : monthName(day);
    const column = element("div.week", element("span.month", day.getDate() <= 7 && week < weeks - 1 && month));
    for (let weekday = 0; weekday < 7; weekday++, day.setDate(day.getDate() + 1)) {
      const at = midnight(day);
      const count = prompts.get(at);
      if (!count) {
        column.append(element("span.day"));
        continue;
      }
      const cell = button(`day.level${Math.ceil(4 * Math.sqrt(count / busiest))}`, () => onpick(at));
      cell.title = cell.ariaLabel = `${shortDate(at)}: ${counted(count, "prompt")}`;
      column.append(cell);
    }
    root.append(column);
  }
  return root;
}

/** `edits` maps a path to a count. */
function changedFiles(edits, onpick) {
  const ranked = [...edits].sort((a, b) => b[1] - a[1]).slice(0, 30);
  if (!ranked.length) return element("p.quiet", "No edits yet.");
  const rows = ranked.map(([path, count]) => {
    const cut = path.lastIndexOf("/") + 1;
    const name = element("span.path", element("span.quiet", path.slice(0, cut)), element("span", path.slice(cut)));
    const row = button("file", () => onpick(path), name, element("span.quiet", count.toLocaleString("en")));
    row.title = path;
    row.style.setProperty("--share", `${(100 * count) / ranked[0][1]}%`);
    return row;
  });
  return element("div", rows);
}
