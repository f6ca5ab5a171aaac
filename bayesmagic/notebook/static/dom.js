// Making and updating elements. Text from a model goes in as text nodes; only Python's escaped HTML and SVG as markup.

// An element. `h("div.row")` has the class bm-w-row; children that are false or null are left out.
function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes.map((word) => `bm-w-${word}`));
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

function button(text, onclick, properties = {}) {
  return h("button", { type: "button", onclick, ...properties }, text);
}

// Writing a value that is already there would still cost the browser a new layout. Null removes it.
function setAttr(element, name, value) {
  if (value === null) element.removeAttribute(name);
  else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const written = new WeakMap();
function setHtml(element, html) {
  if (written.get(element) !== html) element.innerHTML = html;
  written.set(element, html);
}
