// All text reaches the document through append and textContent, so a series' name is never markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// fill replaces a node's children only if they differ, which keeps focus and selected text.
export function fill(node, ...children) {
  const next = node.cloneNode();
  next.append(...children);
  if (!node.isEqualNode(next)) node.replaceChildren(...next.childNodes);
}

// fillTable shows rows under columns, which maps each heading to a function from a row to its cell.
export function fillTable(node, rows, columns, whenEmpty) {
  if (rows.length === 0) return fill(node, element("p", { className: "empty" }, whenEmpty));
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  fill(node, element("table", {},
    element("thead", {}, line("th", Object.keys(columns))),
    element("tbody", {}, ...rows.map((row) => line("td", Object.values(columns).map((cell) => cell(row)))))));
}

export const badge = (state) => element("span", { className: `state ${state}` }, state);
