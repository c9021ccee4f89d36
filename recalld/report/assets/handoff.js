// Shows the hand-off: the goal and what is open in full, and its other sections folded.

const LEADING = /^(?:Goal|Next steps)/;
const ITEM_ID = / \[(\w{3,8})\]$/gm;

/** Sets the ids of items, and the names of speakers, apart from the text. */
function sectionContent({ name, body }) {
  if (/^(?:Next|Standing)/.test(name)) return markdown(body.replace(ITEM_ID, " `$1`"));
  const speakers = new Set(["User", ...sessions.map(({ agent }) => agent)]);
  return markdown(body.replace(/^(\w+):(?= )/gm, (label, word) => (speakers.has(word) ? `\n**${label}**` : label)));
}

function showHandoff(text) {
  const [, ...parts] = text.split(/^## (.*)\n/m);
  const sections = parts.flatMap((name, place) => (place % 2 ? [] : { name, body: parts[place + 1] }));
  const leading = sections.filter(({ name }) => LEADING.test(name));
  const others = sections.filter(({ name }) => !LEADING.test(name));
  const folds = others.map((section) => folded("fold", section.name, () => sectionContent(section)));
  if (!leading.length) folds[others.findIndex(({ name }) => name.startsWith("Where"))]?.unfold();
  byId("handoff").append(
    ...leading.map((section) =>
      element(section.name === "Goal" ? "div.goal" : "div", element("h2", section.name), sectionContent(section)),
    ),
    sections.length ? element("div.folds", folds) : element("p.quiet", "No hand-off yet."),
  );
}
