// Builds elements. A string child is always text, so no name can become markup.

/** el("a.button.primary", { href, onclick }, ...children). False and null are left out. */
export function el(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, rest);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return node;
}

/** Gives a function that puts the keyboard back in its place, once `node` has new elements. */
export function rememberFocus(node) {
  const all = () => [...node.querySelectorAll("a, button, input, select, summary, [tabindex]")];
  const place = all().indexOf(document.activeElement);
  return () =>
    document.activeElement === document.body && all()[place]?.focus({ preventScroll: true });
}

export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The page's policy forbids the style attribute, but not setting a property.
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (name.startsWith("aria-") && typeof value === "boolean") node.setAttribute(name, value);
    else if (isPresent(value)) node.setAttribute(name, value === true ? "" : value);
    else node.removeAttribute(name);
  }
}

/** Has the browser save text or a Blob as a file. */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const node = create(tag);
  node.classList.add(...classes.filter(Boolean));
  if (rest[0]?.constructor === Object) setAttributes(node, rest.shift());
  return fill(node, rest);
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}
