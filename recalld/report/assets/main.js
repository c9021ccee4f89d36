// Shows the view that the address describes, and connects the controls.

const searchBox = byId("search");
const listNode = byId("list");
const filters = byId("filters");

let listed = null; // The search and the filters that the list was made for.
let listing = new AbortController();
let shown; // Settles once the latest view is drawn.
let opener = null; // The link that the open session was reached by.

/** Appends the next page of the list, and a button for the one after it. Gives whether there is one. */
async function appendPage(pages, signal, append) {
  const { nodes, more, status } = (await pages.next()).value;
  signal.throwIfAborted();
  const showMore = async ({ target }) => {
    target.disabled = true;
    const next = (...added) => {
      target.replaceWith(...added);
      added.find((node) => node.matches(".row"))?.focus({ preventScroll: true });
    };
    await appendPage(pages, signal, next).catch(unlessAborted);
  };
  append(...nodes, ...(more ? [button("more", showMore, "Show more")] : []));
  byId("status").textContent = status;
  return more;
}

function unlessAborted(error) {
  if (error.name !== "AbortError") throw error;
}

/** Replaces the list, with at least as many `rows` as there were when the reader left it. */
async function showList(view, rows = 0) {
  listing.abort();
  const { signal } = (listing = new AbortController());
  const pages = view.q?.trim() ? resultPages(view, signal) : timelinePages(view);
  listNode.setAttribute("aria-busy", true);
  let more = await appendPage(pages, signal, (...nodes) => listNode.replaceChildren(...nodes));
  while (more && listNode.querySelectorAll(".row").length < rows) {
    more = await appendPage(pages, signal, (...nodes) => listNode.lastChild.replaceWith(...nodes));
  }
  listNode.setAttribute("aria-busy", false);
}

/** Folds the filters, unless there is room for them beside the list. */
function foldFilters() {
  const beside = getComputedStyle(filters.firstElementChild).display === "none";
  if (String(beside) !== filters.dataset.beside) filters.open = beside;
  filters.dataset.beside = beside;
}

/** Shows the current view. `changes` are what `go` was given, if it led here. */
async function show(changes) {
  const view = currentView();
  const place = history.state;
  const { session, at, down, pane, ...selection } = view;
  const wasReading = !reader.hidden;
  if (document.activeElement.matches("#overview a")) opener = document.activeElement;
  if (searchBox.value !== (view.q ?? "")) searchBox.value = view.q ?? "";
  byId("handoff").hidden = Boolean(view.q?.trim() || activeFilters(view).length);
  showReader(view, Boolean(changes?.at));
  foldFilters();
  if (listed !== addressOf(selection)) {
    listed = addressOf(selection);
    showFilters(view);
    if (filters.dataset.beside === "false" && !dateBoxes.includes(document.activeElement)) {
      if (filters.contains(document.activeElement)) filters.firstElementChild.focus();
      filters.open = false;
    }
    await showList(view, place?.rows);
    scrollTo(0, 0);
  } else if (wasReading === reader.hidden && opener?.isConnected) {
    opener.scrollIntoView({ block: "center" }); // The list has changed its width.
    if (reader.hidden) opener.focus({ preventScroll: true });
  }
  if (place) scrollTo(0, place.top);
  for (const row of listNode.querySelectorAll(".row")) {
    row.classList.toggle("open", row.dataset.session === session && (!view.q || row.dataset.at === at));
  }
}

/** Searches for what is typed. The first letter is a step for Back; the rest belongs to that step. */
function searchTyped() {
  const view = currentView();
  const pane = view.session && "list";
  if (searchBox.value === (view.q ?? "")) return;
  go({ q: searchBox.value, pane }, { replace: Boolean(view.q && searchBox.value) && view.pane === pane });
}

async function enterList() {
  searchTyped();
  await shown;
  listNode.querySelector(".row")?.focus();
}

function closeSession() {
  go({ session: "", at: "", down: "", pane: "" });
}

function pressed(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const rows = [...listNode.querySelectorAll(":scope > .row, [open] .row")];
  const typing = event.target === searchBox;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && !typing) searchBox.focus();
  else if (event.key === "Escape" && !typing && !reader.hidden) closeSession();
  else if (typing && (event.key === "Enter" || step === 1)) enterList();
  else if (step && rows.includes(event.target)) (rows[rows.indexOf(event.target) + step] ?? event.target).focus();
  else return;
  event.preventDefault();
}

history.scrollRestoration = "manual";
if (sittings.length) byId("span").textContent = rangeName(rangeOf(sittings.at(-1).at, sittings[0].at));
showHandoff(dataOf("handoff"));
for (const name of ["viewchange", "popstate"]) {
  addEventListener(name, ({ detail }) => (shown = show(detail).catch(unlessAborted)));
}
whenSettled(searchBox, "input", searchTyped);
whenSettled(window, "scroll", rememberPlace);
addEventListener("resize", foldFilters);
addEventListener("keydown", pressed);
byId("close").onclick = closeSession;
byId("back").onclick = () => go({ pane: "" });
byId("skip").onclick = enterList;
if (searchBox.value && !location.hash)
  searchTyped(); // Typed while the page was loading.
else dispatchEvent(new Event("viewchange"));
