// Builds elements. Strings only ever become text nodes, so nothing in a conversation is read as HTML.
"use strict";

/** `name` is a tag followed by classes, as in "p.quiet". */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

/** An element of the user's text, which may run right to left. */
function written(name, ...children) {
  return Object.assign(element(name, ...children), { dir: "auto" });
}

function button(name, onclick, ...children) {
  return Object.assign(element(`button.${name}`, ...children), { onclick });
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Appends `step` items at a time, with a button for the next. */
function appendPaged(parent, items, step, render, start = 0) {
  const end = Math.min(start + step, items.length);
  for (let index = start; index < end; index++) parent.append(render(items[index], index));
  if (end === items.length) return;
  const showMore = () => {
    more.remove();
    appendPaged(parent, items, step, render, end);
  };
  const more = button("more", showMore, `Show more (${(items.length - end).toLocaleString("en")} left)`);
  parent.append(more);
}

function moment(options) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (at) => (Number.isNaN(new Date(at).getTime()) ? "" : format.format(at));
}

const clock = moment({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const shortDate = moment({ day: "numeric", month: "short", year: "numeric" });
const longDate = moment({ weekday: "long", day: "numeric", month: "long", year: "numeric" });
const dayName = moment({ day: "numeric", month: "short" });
const monthName = moment({ month: "short", year: "numeric" });
const midnight = (at) => new Date(at).setHours(0, 0, 0, 0);

function inline(text) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part, index) => {
    if (index % 2 === 0) return part;
    return part[0] === "`" ? element("code", part.slice(1, -1)) : element("strong", inline(part.slice(2, -2)));
  });
}

/** The Markdown that replies are written in. Links and images stay as they were typed. */
function markdown(text) {
  const root = document.createDocumentFragment();
  let fence = "";
  let block = null; // The code or table that is being filled.
  for (const line of text.split("\n")) {
    const bare = line.trim();
    if (fence) {
      if (bare.startsWith(fence)) fence = "";
      else block.append(`${line}\n`);
    } else if (/^`{3,}[^`]*$/.test(bare)) {
      fence = bare.match(/^`+/)[0];
      block = root.appendChild(element("pre"));
    } else if (/^\|.*\|$/.test(bare)) {
      if (block?.tagName !== "TABLE") block = root.appendChild(element("table"));
      const cells = bare.slice(1, -1).split("|");
      if (/[^-:| ]/.test(bare)) block.append(element("tr", cells.map((cell) => written("td", inline(cell.trim())))));
    } else {
      block = null;
      if (bare) root.append(markdownLine(line, bare));
    }
  }
  return root;
}

function markdownLine(line, bare) {
  const [start, mark] = bare.match(/^(#{1,6}|[-*+>]|\d{1,3}[.)]) /) ?? ["", ""];
  const content = inline(bare.slice(start.length));
  if (/^-{3,}$/.test(bare)) return element("hr");
  if (!mark) return written("p", content);
  if (mark[0] === "#") return written(`h3.depth${mark.length}`, content);
  if (mark === ">") return written("blockquote", content);
  const item = written(line[0] === " " ? "p.item.nested" : "p.item", content);
  item.dataset.mark = mark.length > 1 ? mark : "•";
  return item;
}
