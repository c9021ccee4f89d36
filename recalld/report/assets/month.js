// Sums up a month: how much was done, the subjects that kept coming up, and the longest pieces of work.

const MONTH = { subjects: 8, sessions: 5 };
const SUBJECT = /[\p{sc=Latin}\p{sc=Cyrillic}]{4,}/gu; // In other scripts a term is often only part of a word.
const EVERYDAY = new Set([...RULES.everyday, ...terms(document.querySelector("h1").textContent)]);

/** Words from the requests and commits of several sessions, those of the most sessions first. */
function subjects(some) {
  const spellings = new Map();
  const mentions = bySession(some).map((days) => {
    const said = days.flatMap(({ title, commits }) => [title, ...commits]).join(" ");
    const found = said
      .split(/\s/)
      .filter((token) => !/[/@]/.test(token))
      .flatMap((token) => token.match(SUBJECT) ?? []);
    return found.flatMap((word) => {
      const term = terms(word).at(-1);
      if (term === undefined || EVERYDAY.has(term)) return [];
      if (!spellings.has(term) || word.length < spellings.get(term).length) spellings.set(term, word.toLowerCase());
      return term;
    });
  });
  const recurring = [...holders(mentions)].filter(([, count]) => count > 1);
  return recurring.slice(0, MONTH.subjects).map(([term]) => spellings.get(term));
}

function longestWork(some) {
  const longest = [...tally(bySession(some).map((days) => [days, minutesWorked(days)]))].slice(0, MONTH.sessions);
  return longest.map(([days, minutes]) => {
    const { session, at, title } = days.at(-1);
    const result = outcome(
      { commits: days.toReversed().flatMap(({ commits }) => commits), files: days.at(-1).files },
      1,
    );
    const parts = [element("span.work", written("span", title), result), element("span.amount", duration(minutes))];
    return filled(eventLink("a.bar", session, at, parts), minutes / longest[0][1]);
  });
}

/** Builds the summary of `some`, the month's sittings: only a heading if they are few or `narrowed` by a filter. */
function monthSummary(month, some, narrowed) {
  const days = new Set(some.map(({ day }) => day)).size;
  const facts = dotted(`${counted(sessionCount(some), "session")} on ${counted(days, "day")}`, workDone(some));
  const root = element("div.month", element("h2", monthName(noonOf(month))), element("p.quiet", facts));
  if (narrowed || sessionCount(some) <= MONTH.sessions) return root;
  const searchFor = (word) => button("subject", () => go({ q: word, month }), word);
  const words = subjects(some).map(searchFor);
  root.classList.add("card");
  if (words.length) root.append(element("h3", "Kept coming up"), element("p.subjects", words));
  root.append(element("h3", "Where the time went"), ...longestWork(some));
  return root;
}
