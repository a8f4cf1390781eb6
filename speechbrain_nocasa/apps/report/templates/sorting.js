// Sorts the report's pupils. Only a browser knows each language's order of names.

function collator(language) {
  try {
    return new Intl.Collator([language, ...navigator.languages], { numeric: true });
  } catch {
    return new Intl.Collator(navigator.languages, { numeric: true });
  }
}

const { compare } = collator(document.documentElement.dataset.names);
const byName = (a, b) => compare(a.dataset.name, b.dataset.name);
const table = document.querySelector("#pupils table");

function reorder(parent, order) {
  parent.append(...[...parent.children].sort(order));
}

function sortBy(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const value = (row) => row.cells[header.cellIndex].dataset.value;
  // A pupil to whom the figure does not apply comes last either way.
  const byValue = (a, b) => !value(a) - !value(b) || sign * (value(a) - value(b)) || byName(a, b);
  reorder(table.tBodies[0], header.cellIndex ? byValue : (a, b) => sign * byName(a, b));
}

table.tHead.addEventListener("click", ({ target }) => {
  if (target.matches("button")) sortBy(target.parentElement);
});

// The lowest figures come first, since those pupils need the teacher.
sortBy(table.tHead.querySelector(".figure") ?? table.tHead.querySelector("th"));
reorder(document.querySelector("#sheets"), byName);
