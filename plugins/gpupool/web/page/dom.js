// Text reaches the page only as text nodes, so nothing that users or hosts wrote is ever parsed.

export const byId = (id) => document.getElementById(id);

const isContent = (child) => child !== null && child !== undefined && child !== false && child !== "";

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isContent));
  return element;
}

/** `name` is a tag and its classes, as in "li.row.urgent". */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  return fill(element, children);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

export const titled = (element, title) => Object.assign(element, { title });

export const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

export const isWall = () => matchMedia("(min-width: 1100px)").matches;
