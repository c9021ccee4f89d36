// Builds elements. Strings only ever become text nodes, so nothing in a conversation is read as HTML.

const byId = (id) => document.getElementById(id);

/** Builds an element from a tag and classes, as in "p.quiet". Children that are false, 0 or empty are left out. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** An element of the user's text, which may run right to left. */
function written(name, ...children) {
  return Object.assign(element(name, ...children), { dir: "auto" });
}

function button(name, onclick, ...children) {
  return Object.assign(element(`button.${name}`, ...children), { onclick });
}

/** Sets how much of a bar or a shade is filled, from 0 to 1. */
function filled(node, share) {
  node.style.setProperty("--share", `${Math.round(100 * share)}%`);
  return node;
}

function copyButton(text, label = "Copy") {
  const copy = async () => {
    const done = navigator.clipboard?.writeText(text) ?? Promise.reject();
    node.textContent = await done.then(() => "Copied").catch(() => "Could not copy");
    setTimeout(() => (node.textContent = label), 1500);
  };
  const node = button("copy.label", copy, label);
  return node;
}

/** A <details> whose content is built when it is first opened, by a click or by its `unfold()`. */
function folded(name, summary, content, open = false) {
  const root = element(`details.${name}`, element("summary", summary));
  root.unfold = () => {
    root.open = true;
    if (root.children.length > 1) return;
    root.append(element("div", content()));
    root.dispatchEvent(new Event("filled", { bubbles: true }));
  };
  root.ontoggle = () => root.open && root.unfold();
  if (open) root.unfold();
  return root;
}

/** Moves the keyboard's place to a node that is not a control, without scrolling. */
function focusOn(node) {
  node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

const dotted = (...facts) => facts.filter(Boolean).join(" · ");
