// A page's choices, kept in its address so that they outlast a reload and can be sent as a link.

const query = () => new URLSearchParams(location.hash.split("?")[1]);

/** Null if there is none. With `allowed`, also if it is not one of those. */
export function remembered(name, allowed) {
  const value = query().get(name);
  return !allowed || allowed.includes(value) ? value : null;
}

/** An empty value forgets it. */
export function remember(name, value) {
  const kept = query();
  if (value) kept.set(name, value);
  else kept.delete(name);
  const path = location.hash.split("?")[0] || "#/";
  history.replaceState(null, "", kept.size > 0 ? `${path}?${kept}` : path);
}
