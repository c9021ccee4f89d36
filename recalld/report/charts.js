// The chart of activity and the list of most changed files.

const DAYS = { fewest: 21, most: 3660 };

/** A bar per day, ending with the last active one. `prompts` maps a local midnight to a count. */
function activity(prompts, onpick) {
  const days = [...prompts.keys()].filter((day) => day > 0);
  if (!days.length) return element("p.quiet", "No prompts yet.");
  const last = Math.max(...days);
  const spanned = Math.round((last - Math.min(...days)) / 86_400_000) + 1;
  const length = Math.min(Math.max(spanned, DAYS.fewest), DAYS.most);
  const busiest = Math.max(...prompts.values());
  const weekly = length <= 56;
  const root = element("div.days");
  for (let back = length - 1; back >= 0; back--) {
    const day = new Date(last);
    day.setDate(day.getDate() - back);
    const count = prompts.get(midnight(day));
    const column = count ? button("day", () => onpick(midnight(day))) : element("span.day");
    if (count) {
      column.title = column.ariaLabel = `${shortDate(day)}: ${counted(count, "prompt")}`;
      column.style.setProperty("--share", `${Math.max(3, (100 * count) / busiest)}%`);
    }
    const labelled = weekly ? day.getDay() === 1 : day.getDate() === 1;
    if (labelled && back > (weekly ? length / 12 : 12)) column.dataset.label = (weekly ? dayName : monthName)(day);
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
