// Shows the Markdown that replies are written in. HTML in it stays text, and an image is only a link.

const SAFE_ADDRESS = /^(?:https?:\/\/|mailto:)/i;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const ITEM = /^( *)([-*+•]|\d{1,9}[.)]) +/;
const QUOTE = /^ *> ?/;
const HEADING = /^ {0,3}#{1,6} +/;
const RULE = /^ *(?:-{3,}|\*{3,}|_{3,}) *$/;
const DEEPEST = 8; // Lists and quotations nested further stay as they were typed.

// Every repeat is bounded or stops at its own opening mark, so that time stays linear.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[*_`|[\]])/,
    /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>.{1,500}?)(?<!`)\k<ticks>(?!`)/,
    /!?\[(?<label>[^[\]]{1,500})\]\((?<target>(?:[^()\s]|\([^()\s]*\)){1,2000})\)/,
    /(?<address>https?:\/\/[^\s<>"`*()[\]«»\u3000-\u303f\uff00-\uffef]{0,2000}[\w/=#-])/,
    /\*\*(?<strong>[^\s*].{0,500}?\*?|\*[^\s*].{0,500}?\*)\*\*/,
    /~~(?<del>[^~]{1,500})~~/,
    /(?<![\w*/])\*(?<em>[^\s*/.](?:[^*]{0,500}[^\s*/])?)\*(?![\w*])/,
    /(?<!\w)_(?<em2>[^\s_](?:[^_]{0,500}[^\s_])?)_(?!\w)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** A link if the address is of the web or of mail. Any other stays text. */
function externalLink(address, label = address) {
  if (!SAFE_ADDRESS.test(address)) return [label, label !== address && ` (${address})`];
  return Object.assign(element("a", label), { href: address, title: address, target: "_blank", rel: "noreferrer" });
}

function inline(text) {
  const parts = [];
  let end = 0;
  for (const found of text.matchAll(INLINE)) {
    parts.push(text.slice(end, found.index), inlinePart(found.groups));
    end = found.index + found[0].length;
  }
  return [...parts, text.slice(end)];
}

function inlinePart({ escaped, code, label, target, address, strong, del, em, em2 }) {
  if (escaped) return escaped;
  if (code) return element("code", code);
  if (target) return externalLink(target, withoutMarks(label));
  if (address) return externalLink(address);
  return element(strong ? "strong" : del ? "del" : "em", inline(strong ?? del ?? em ?? em2));
}

const withoutMarks = (text) => text.replace(/\*\*|`+|^#+ /gm, "");
const indentOf = (line) => line.search(/\S|$/);

function markdown(text) {
  return element("div.prose", blocks(text.split(/\r?\n/), 0));
}

/** Each reader takes the block that starts at `lines[start]`, if it is of its kind, and gives [node, end]. */
function blocks(lines, depth) {
  const readers = [codeBlock, heading, table, ...(depth < DEEPEST ? [quotation, list] : [])];
  const nodes = [];
  let paragraph = null;
  for (let start = 0; start < lines.length;) {
    const line = lines[start].trim();
    const [node, end] = readers.reduce((found, read) => found ?? read(lines, start, depth), null) ?? [null, start + 1];
    if (node || !line) paragraph = null;
    if (node) nodes.push(node);
    else if (paragraph) paragraph.append(element("span", "\n", inline(line)));
    else if (line) nodes.push((paragraph = written("p", inline(line))));
    start = end;
  }
  return nodes;
}

/** The first place from `start` on whose line fails the test. */
function endOfRun(lines, start, test) {
  while (start < lines.length && test(lines[start])) start++;
  return start;
}

/** Something that may be wider than the page. It scrolls sideways, also by keyboard. */
function scrolling(name, ...children) {
  return Object.assign(element(`${name}.scrolling`, ...children), { tabIndex: 0 });
}

function codeBlock(lines, start) {
  const fence = FENCE.exec(lines[start])?.[1];
  if (!fence) return null;
  const end = endOfRun(lines, start + 1, (line) => !line.trim().startsWith(fence));
  return [scrolling("pre", lines.slice(start + 1, end).join("\n")), end + 1];
}

function heading(lines, start) {
  const line = lines[start];
  if (RULE.test(line)) return [element("hr"), start + 1];
  return HEADING.test(line) ? [written("p.heading", inline(line.replace(HEADING, ""))), start + 1] : null;
}

function table(lines, start) {
  const divider = lines[start + 1] ?? "";
  if (!lines[start].includes("|") || !/^[-:| ]+$/.test(divider) || !divider.includes("|")) return null;
  const end = endOfRun(lines, start + 2, (line) => line.includes("|"));
  const row = (line, tag) => {
    const cells = line
      .trim()
      .replace(/^\||(?<!\\)\|$/g, "")
      .split(/(?<!\\)\|/);
    return element(
      "tr",
      cells.map((cell) => written(cell.trim() ? tag : "td", inline(cell.trim()))),
    );
  };
  const rows = lines.slice(start + 2, end).map((line) => row(line, "td"));
  return [scrolling("div", element("table", row(lines[start], "th"), rows)), end];
}

function quotation(lines, start, depth) {
  const end = endOfRun(lines, start, (line) => QUOTE.test(line));
  const quoted = lines.slice(start, end).map((line) => line.replace(QUOTE, ""));
  return quoted.length ? [written("blockquote", blocks(quoted, depth + 1)), end] : null;
}

function list(lines, start, depth) {
  const isNumbered = (item) => /\d/.test(item[2]);
  const first = ITEM.exec(lines[start]);
  if (!first) return null;
  const root = written(isNumbered(first) ? "ol" : "ul");
  for (let item = first; item && isNumbered(item) === isNumbered(first); item = ITEM.exec(lines[start] ?? "")) {
    const [mark, indent, number] = item;
    const end = endOfRun(lines, start + 1, (line) => !line.trim() || indentOf(line) > indent.length);
    const rest = lines.slice(start + 1, end).map((line) => line.slice(Math.min(indentOf(line), mark.length)));
    const node = root.appendChild(element("li", blocks([lines[start].slice(mark.length), ...rest], depth + 1)));
    if (isNumbered(first)) {
      node.value = parseInt(number);
      root.style.setProperty("--digits", number.length);
    }
    start = end;
  }
  return [root, start];
}
