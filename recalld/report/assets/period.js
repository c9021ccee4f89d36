// Sums up a range of days: its pull requests and commits, its recurring words, and its longest pieces of work.

const PERIOD = { words: 8, sessions: 5 };

/** Escapes what Markdown would read as a mark. */
const literally = (text) => text.replace(/[\\`*_[\]<~&]|^[#>+-]|(?<=^\d+)[.)]/g, "\\$&");

function asMarkdown(title, facts, lists) {
  const item = ({ text, url }) => (url ? `- [${literally(text)}](${url})\n` : `- ${literally(text)}\n`);
  const parts = lists.map(([name, items]) => `\n### ${name}\n${items.map(item).join("")}`);
  return `## ${literally(byId("project").textContent)}: ${title}\n${facts}\n${parts.join("")}`;
}

function recurringWords(some, range) {
  const mentions = holders(bySession(some).map(([{ session }]) => session.subjects));
  const words = [...mentions].filter(([, count]) => count > 1).slice(0, PERIOD.words);
  const buttons = words.map(([word]) => button("word", () => go({ q: word, days: range }), word));
  return words.length > 0 && [element("h3", "Kept coming up"), element("p.words", buttons)];
}

function longestWork(some) {
  const work = bySession(some).map((days) => ({ ...days.at(-1), minutes: minutesWorked(days) }));
  return work.sort((a, b) => b.minutes - a.minutes);
}

/** Builds the summary of `some`, the range's sittings. Its results are unfolded if the reader has `chosen` it. */
function periodSummary(range, some, chosen) {
  const days = new Set(some.map(({ day }) => day)).size;
  const facts = dotted(`${counted(sessionCount(some), "session")} on ${counted(days, "day")}`, workDone(some));
  const inOrder = (field) => some.flatMap((sitting) => sitting[field]).sort((a, b) => a.at - b.at);
  const pulls = [...grouped(inOrder("pulls"), ({ url }) => url).values()].map(([first]) => first);
  const lists = Object.entries({ "Pull requests": pulls, Commits: inOrder("commits") });
  const results = lists.filter(([, items]) => items.length);
  const work = longestWork(some);
  const titles = work.map(({ session, minutes }) => ({ text: `${session.title} (${duration(minutes)})` }));
  const copy = copyButton(asMarkdown(rangeName(range), facts, [...results, ["Sessions", titles]]), "Copy as Markdown");
  const fold = ([name, items]) => {
    const item = ({ text, url }) => written("li", url ? externalLink(url, text) : text);
    return folded("fold", `${name} (${items.length})`, () => element("ul", items.map(item)), chosen);
  };
  const bar = ({ session, at, minutes }) =>
    filled(eventLink("a.bar", session, at, barParts(session.title, duration(minutes))), minutes / work[0].minutes);
  return element(
    "div.period.card",
    element("div.spread", element("h2", rangeName(range)), copy),
    element("p.quiet", facts),
    results.map(fold),
    work.length > PERIOD.sessions && [
      recurringWords(some, range),
      element("h3", "Where the time went"),
      work.slice(0, PERIOD.sessions).map(bar),
    ],
  );
}
