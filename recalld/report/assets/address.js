// Keeps what is shown in the address, so that reloading, going back and sharing it all work.
//
//   q                          the search
//   days, file, branch, agent  the filters
//   session, at                the open session, and the time of the event in view (hexadecimal)
//   down                       how much of that event has been scrolled past, as a share of its height
//   pane                       "list" while a narrow screen shows the list in front of the open session

const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function addressOf(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

/** Changes the view, as a new step for Back unless it is to `replace` this one. An empty value removes a field. */
function go(changes, { replace = false } = {}) {
  rememberPlace();
  const address = addressOf({ ...currentView(), ...changes });
  history[replace || address === location.hash ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new CustomEvent("viewchange", { detail: changes }));
}

/** Stores how far the list is scrolled with this step, and changes the address without showing anything anew. */
function rememberPlace(changes) {
  const address = changes ? addressOf({ ...currentView(), ...changes }) : location.href;
  history.replaceState({ top: scrollY, rows: byId("list").querySelectorAll(".row").length }, "", address);
}

/** A link to an event. A plain click keeps the search and the filters; a copy of the link has the search only. */
function eventLink(name, session, at, ...children) {
  const target = { session: session.id, at: at.toString(16) };
  const link = Object.assign(element(name, ...children), { href: addressOf({ q: currentView().q, ...target }) });
  Object.assign(link.dataset, target);
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    link.focus({ preventScroll: true });
    go({ ...target, down: "", pane: "" });
  };
  return link;
}

/** Calls `action` once `event` has stopped coming for a moment. */
function whenSettled(target, event, action) {
  let timer;
  target.addEventListener(event, () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  });
}
