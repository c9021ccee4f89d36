// Reads the page's data. A sitting is what one session did on one local day; every list and count is made of sittings.

const dataNodes = (role) => [...document.querySelectorAll(`script[data-role=${role}]`)];
const dataOf = (role) => JSON.parse(dataNodes(role)[0].textContent);

/** The sessions, in the order that the search index numbers them. */
const sessions = dataNodes("outline").map((node) => ({
  ...JSON.parse(node.textContent),
  source: node.nextElementSibling,
}));

/** In how many sessions each request was made. */
const timesRequested = holders(sessions.map(({ quarters }) => quarters.flatMap(({ requests }) => requests)));

/** The sittings, newest first. Each quarter hour of a session gets its `sitting` too. */
const sittings = sessions
  .flatMap((session) => [...grouped(session.quarters, ({ at }) => dayOf(at))].map((day) => sitting(session, ...day)))
  .filter(({ session }) => !session.notes)
  .sort((a, b) => b.at - a.at);

function sitting(session, day, quarters) {
  const made = {
    session,
    day,
    month: day.slice(0, 7),
    quarters,
    at: quarters[0].at,
    title: titleOf(quarters) ?? titleOf(session.quarters) ?? session.opening,
    branches: [...new Set(quarters.map(({ branch }) => branch).filter(Boolean))],
    commits: quarters.flatMap(({ commits }) => commits),
    files: tally(quarters.flatMap(({ files }) => Object.entries(files))),
  };
  for (const quarter of quarters) quarter.sitting = made;
  return made;
}

/** The first request that no other session made, so that titles differ; failing that, the first commit. */
function titleOf(quarters) {
  const own = quarters.flatMap(({ requests }) => requests).find((text) => timesRequested.get(text) === 1);
  return own ?? quarters.flatMap(({ commits }) => commits).find(Boolean);
}

/** The sitting of the event at this place in the session. */
function sittingAt(session, place) {
  return session.quarters.findLast(({ first }) => first <= place).sitting;
}

function eventsOf(session) {
  const event = ([kind, at, text, status, detail, ref]) => ({ kind, at, text, status, detail, ref });
  return (session.events ??= JSON.parse(session.source.textContent).map(event));
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Sums [key, amount] pairs into a Map, largest first. */
function tally(pairs) {
  const sums = new Map();
  for (const [key, amount] of pairs) sums.set(key, (sums.get(key) ?? 0) + amount);
  return new Map([...sums].sort((a, b) => b[1] - a[1]));
}

/** Maps each value to the number of lists that hold it, largest first. */
function holders(lists) {
  const counts = new Map();
  for (const list of lists) for (const value of new Set(list)) counts.set(value, (counts.get(value) ?? 0) + 1);
  return tally(counts);
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const bySession = (some) => [...grouped(some, ({ session }) => session).values()];
const sessionCount = (some) => bySession(some).length;

/** Counts the minutes worked. One in which several sessions worked counts once. */
function minutesWorked(some) {
  const byQuarter = grouped(
    some.flatMap(({ quarters }) => quarters),
    ({ at }) => Math.floor(at / 900_000),
  );
  const bits = [...byQuarter.values()].map((quarters) => quarters.reduce((all, { minutes }) => all | minutes, 0));
  return sum(bits.map((minutes) => minutes.toString(2).replaceAll("0", "").length));
}

/** Sums up the sittings, as in "13 min · 2 prompts · 1 file". */
function workDone(some) {
  const counts = {
    prompt: sum(some.flatMap(({ quarters }) => quarters.map(({ prompts }) => prompts))),
    file: new Set(some.flatMap(({ files }) => [...files.keys()])).size,
    commit: sum(some.map(({ commits }) => commits.length)),
  };
  const named = Object.entries(counts).map(([noun, count]) => count && counted(count, noun));
  return dotted(duration(minutesWorked(some)), ...named);
}
