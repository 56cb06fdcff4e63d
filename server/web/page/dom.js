// Builds elements. Strings only ever become text nodes or attribute values, never markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("p.hint", {id: "x", onclick}, "text", child)`. Null and false are left out everywhere. */
export function h(selector, attributes, ...children) {
  return build((tag) => document.createElement(tag), selector, attributes, children);
}

export function svg(selector, attributes, ...children) {
  return build((tag) => document.createElementNS(SVG, tag), selector, attributes, children);
}

/** Replace an element's children, which may be nested lists or absent. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Hand a number to the stylesheet. The security policy forbids style attributes. */
export function withVariable(element, name, value) {
  element.style.setProperty(`--${name}`, value);
  return element;
}

/** Safari ends the composition before the key that ended it, and marks that key 229. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

let lastId = 0;

export function uniqueId() {
  return `e${++lastId}`;
}

function build(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}
