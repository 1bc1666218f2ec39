// Element factories and in-place updates. Strings are always inserted as text nodes, so the page never parses markup.

// By element, then by event type. One shared listener looks them up, so that `patchElement` can replace them.
const handlersByElement = new WeakMap();
const dispatchToHandler = (event) => handlersByElement.get(event.currentTarget)[event.type]?.(event);

function setHandlers(element, handlers) {
  handlersByElement.set(element, handlers);
  for (const type of Object.keys(handlers)) element.addEventListener(type, dispatchToHandler);
}

/**
 * Return a function `(selector, attributes, ...children)` that creates an element in `namespace`.
 * `selector` has the form "tag.class1.class2". An attribute whose value is a function becomes an event listener.
 */
const createElementFactory =
  (namespace) =>
  (selector, attributes = {}, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElementNS(namespace, tag);
    const handlers = {};
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") handlers[name] = value;
      else if (name === "style") Object.entries(value).forEach((property) => element.style.setProperty(...property));
      else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
    }
    setHandlers(element, handlers);
    if (classes.length) element.classList.add(...classes);
    return setChildren(element, children);
  };

export const html = createElementFactory("http://www.w3.org/1999/xhtml");
export const svg = createElementFactory("http://www.w3.org/2000/svg");
export const mathml = createElementFactory("http://www.w3.org/1998/Math/MathML");

const flattenChildren = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

/** Replace the children of `element` and return it. Nested arrays are flattened, and null and false are skipped. */
export function setChildren(element, ...children) {
  element.replaceChildren(...flattenChildren(children));
  return element;
}

/**
 * Make the children of `element` equal to `children`, reusing each node that has the same index and tag.
 * Unlike `setChildren`, this preserves focus, scroll positions, text selections, tooltips and open menus.
 */
export function patchChildren(element, ...children) {
  const newNodes = flattenChildren(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const oldNodes = [...element.childNodes];
  for (const [index, newNode] of newNodes.entries()) {
    const oldNode = oldNodes[index];
    if (!oldNode) element.append(newNode);
    else if (oldNode.nodeName !== newNode.nodeName) oldNode.replaceWith(newNode);
    else if (oldNode instanceof Element) patchElement(oldNode, newNode);
    else if (oldNode.data !== newNode.data) oldNode.data = newNode.data;
  }
  for (const oldNode of oldNodes.slice(newNodes.length)) oldNode.remove();
}

function patchElement(element, template) {
  for (const name of element.getAttributeNames()) {
    if (!template.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of template.attributes) {
    if (element.getAttribute(name) === value) continue;
    // The content security policy blocks the style attribute, but not the CSSOM.
    if (name === "style") element.style.cssText = value;
    else element.setAttribute(name, value);
  }
  setHandlers(element, handlersByElement.get(template));
  const selectedValue = template instanceof HTMLSelectElement ? template.value : null;
  patchChildren(element, [...template.childNodes]);
  // After user input, the `selected` attribute no longer determines the selection.
  if (selectedValue !== null && element.value !== selectedValue) element.value = selectedValue;
}

/** Render a titled panel. `aside` is optional content for the header, next to `title`. */
export function renderCard(title, aside, ...body) {
  const header = html("header", {}, html("h2", {}, title), aside && html("div.aside", {}, aside));
  return html("section.card", {}, header, body);
}

export const renderEmptyState = (title, ...hint) =>
  html("div.empty-state", {}, html("strong", {}, title), html("p", {}, hint));

export const renderLoadingState = () => html("div.empty-state.loading", { role: "status" }, "Loading…");

export const renderLegendItem = (className, label) => html("span.legend-item", {}, html(`i.${className}`), label);

/** Render a select element. `options` is an array of [value, text] pairs. */
export function renderSelect(label, options, selectedValue, attributes) {
  const renderOption = ([value, text]) => html("option", { value, selected: value === selectedValue }, text);
  return html("select", { "aria-label": label, ...attributes }, options.map(renderOption));
}
