// The view lives in the address, so that it can be sent on, and Back and Forward work.

let listener;

export const readView = () => new URLSearchParams(location.hash.slice(1));

// An empty value clears its key. A change that only refines the last one replaces it in the history.
export function changeView(changes, isRefinement = false) {
  const view = readView();
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") view.delete(key);
    else view.set(key, value);
  }
  if (`${view}` !== `${readView()}`) history[isRefinement ? "replaceState" : "pushState"](null, "", `#${view}`);
  listener();
}

export function watchView(onChange) {
  listener = onChange;
  addEventListener("popstate", onChange);
}
