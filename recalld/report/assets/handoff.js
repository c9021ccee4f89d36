// Shows the hand-off. Python says which cards there are, and how each is to `look`.

function showHandoff(cards) {
  const content = ({ text, hint }) => [markdown(text), hint && element("small", inline(hint))];
  const inFull = (card) => {
    const link = card.session && eventLink("a.copy", { id: card.session }, card.at, "Open the session");
    const body = card.look === "open" ? content(card) : scrolling("div", content(card));
    return element(`div.${card.look}`, element("div.spread", element("h2", card.heading), link), body);
  };
  const folds = cards.filter(({ look }) => look === "folded");
  const fold = (card) => folded("fold", card.heading, () => content(card));
  const shown = cards.filter((card) => !folds.includes(card));
  byId("handoff").append(...shown.map(inFull), element("div.folds", folds.map(fold)));
  const latest = byId("handoff").querySelector(".latest > .scrolling");
  const lastSpeaker = latest?.querySelector(".prose > p:nth-last-child(1 of :has(> strong))");
  if (lastSpeaker) latest.scrollTop = lastSpeaker.offsetTop - latest.offsetTop;
}
