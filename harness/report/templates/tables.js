// Sorting, expandable text and links to sections.

function compareCells(one, other, sign) {
  // Empty cells go last in both directions.
  if (!one.textContent || !other.textContent) return !one.textContent - !other.textContent;
  if (one.dataset.value && other.dataset.value) return sign * (one.dataset.value - other.dataset.value);
  return sign * one.textContent.localeCompare(other.textContent, undefined, { numeric: true });
}

function listDataRows(body) {
  return [...body.rows].filter((row) => !row.matches(".group, .footer"));
}

function sortTable(header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const column = header.cellIndex;
  for (const body of header.closest("table").tBodies) {
    const rows = listDataRows(body).sort((a, b) => compareCells(a.cells[column], b.cells[column], sign));
    body.append(...rows, ...body.querySelectorAll(".footer"));
  }
  header.dispatchEvent(new Event("sort", { bubbles: true }));
}

function toggleText(button) {
  const rest = button.previousElementSibling;
  rest.hidden = !rest.hidden;
  button.ariaExpanded = !rest.hidden;
}

// MLflow shows the page from a blob URL in a sandboxed frame, which blocks navigation to a fragment.
function showSection(id) {
  const section = document.getElementById(id);
  if (section.matches("details")) section.open = true;
  section.scrollIntoView();
  section.querySelector("summary, a").focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const header = target.closest("table.sortable thead th");
  if (header) sortTable(header);
  if (target.matches("button.more")) toggleText(target);
  if (target.matches("nav a")) {
    event.preventDefault();
    showSection(target.getAttribute("href").slice(1));
  }
});
