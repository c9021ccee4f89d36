// Reads the page's data. A sitting is what one session did on one local day; every list and count is made of sittings.

const dataNodes = (role) => [...document.querySelectorAll(`script[data-role=${role}]`)];
const parsed = (node) => JSON.parse(node.textContent);
const dataOf = (role) => parsed(dataNodes(role)[0]);

/** The sessions, in the order that the search index numbers them. */
const sessions = dataNodes("outline").map((node) => ({ ...parsed(node), source: node.nextElementSibling }));

/** The sittings, newest first. Each quarter hour of a session gets its `sitting` too. */
const sittings = sessions
  .flatMap((session) => [...grouped(session.quarters, ({ at }) => dayOf(at))].map((day) => sitting(session, ...day)))
  .filter(({ session }) => !session.notes)
  .sort((a, b) => b.at - a.at);

function sitting(session, day, quarters) {
  const all = (field) => quarters.flatMap((quarter) => quarter[field]);
  const made = {
    session,
    day,
    quarters,
    at: quarters[0].at,
    branches: [...new Set(all("branch"))].filter(Boolean),
    commits: all("commits"),
    pulls: all("pulls"),
    files: [...holders(quarters.map(({ files }) => files)).keys()],
  };
  for (const quarter of quarters) quarter.sitting = made;
  return made;
}

function eventsOf(session) {
  const event = ([kind, at, speaker, text, status, detail, ref]) => ({ kind, at, speaker, text, status, detail, ref });
  return (session.events ??= parsed(session.source).map(event));
}

/** Wraps a function so that it runs only the first time that its result is needed. */
function once(compute) {
  let result;
  return () => (result ??= compute());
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

function countEach(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** Maps each value to the number of lists that hold it, largest first. */
function holders(lists) {
  return new Map([...countEach(lists.flatMap((list) => [...new Set(list)]))].sort((a, b) => b[1] - a[1]));
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const bySession = (some) => [...grouped(some, ({ session }) => session).values()];
const sessionCount = (some) => bySession(some).length;

/** Counts the minutes worked. One in which several sessions worked counts once. */
const minutesWorked = (some) =>
  new Set(some.flatMap(({ quarters }) => quarters.flatMap(({ minutes }) => minutes))).size;

/** Sums up the sittings, as in "13 min · 2 prompts · 1 file". */
function workDone(some) {
  const counts = {
    prompt: sum(some.flatMap(({ quarters }) => quarters.map(({ prompts }) => prompts))),
    file: new Set(some.flatMap(({ files }) => files)).size,
    commit: sum(some.map(({ commits }) => commits.length)),
  };
  return dotted(duration(minutesWorked(some)), ...Object.entries(counts).map(([noun, n]) => n > 0 && counted(n, noun)));
}
