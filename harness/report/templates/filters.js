// The filters of each protocol. They select among precomputed values, and compute no statistic.

const MAX_UNCOLLAPSED_ROWS = 12;
const COLLAPSED_ROW_COUNT = matchMedia("(max-width: 40rem)").matches ? 8 : 10;

function readFilters(article, data) {
  const getValue = (name) => article.querySelector(`[name=${name}]`)?.value ?? "";
  const [dataset, family, kind] = ["dataset", "family", "kind"].map(getValue);
  const terms = getValue("method").toLowerCase().trim();
  const indices = [...data.methods.keys()].filter((index) => {
    const method = data.methods[index];
    const isNamed = method.name.toLowerCase().includes(terms);
    return isNamed && [method.family, ""].includes(family) && [method.kind, ""].includes(kind);
  });
  const selected = dataset ? data.datasets[dataset] : null;
  const only = selected ?? (data.datasets.length === 1 ? data.datasets[0] : null);
  return {
    data,
    indices,
    dataset: data.datasets.length > 1 ? selected : null,
    view: only ?? data.study,
    curveDataset: only ?? data.datasets[getValue("curves") || 0],
  };
}

function filterRows(article, { data, indices, dataset }) {
  const excluded = new Set(data.methods.map((method) => method.name));
  for (const index of indices) excluded.delete(data.methods[index].name);
  for (const table of article.querySelectorAll("table.sortable")) {
    const first = table.querySelector("td")?.parentElement;
    const [methodIndex, datasetIndex] = ["td.method", "td.dataset"].map((s) => first?.querySelector(s)?.cellIndex);
    for (const body of table.tBodies) {
      const rows = listDataRows(body);
      for (const row of rows) {
        const isOtherDataset = dataset && datasetIndex >= 0 && row.cells[datasetIndex].textContent !== dataset.name;
        row.hidden = excluded.has(row.cells[methodIndex]?.textContent) || Boolean(isOtherDataset);
      }
      body.hidden = rows.every((row) => row.hidden);
    }
  }
  for (const section of article.querySelectorAll(".problems")) {
    const rows = [...section.querySelector("tbody").rows];
    const count = rows.filter((row) => !row.hidden).length;
    section.querySelector(".count").textContent = count < rows.length ? `${count} of ${rows.length}` : count;
  }
}

function showDataset(article, { data, dataset }) {
  const scope = dataset ? "dataset" : "study";
  for (const element of article.querySelectorAll("[data-scope=study], [data-scope=dataset]")) {
    element.hidden = element.dataset.scope !== scope;
  }
  for (const note of article.querySelectorAll(".unfiltered")) note.hidden = !dataset;
  const sections = article.querySelectorAll("details.dataset");
  sections.forEach((section, index) => (section.hidden = Boolean(dataset) && data.datasets[index] !== dataset));
  const section = sections[data.datasets.indexOf(dataset)];
  const copy = section ? [section.querySelector("table.sortable").parentElement.cloneNode(true)] : [];
  article.querySelector(".leaderboard [data-scope=dataset]").replaceChildren(...copy);
}

// Shows the first rows of each kind, and the reference, unless the reader expanded that kind.
function collapseLeaderboard(article) {
  for (const table of article.querySelectorAll(".leaderboard table")) {
    const bodies = [...table.tBodies].filter((body) => !body.hidden);
    const rowsByBody = bodies.map((body) => listDataRows(body).filter((row) => !row.hidden));
    const isShort = rowsByBody.flat().length <= MAX_UNCOLLAPSED_ROWS;
    const limit = isShort ? Infinity : COLLAPSED_ROW_COUNT / bodies.length;
    bodies.forEach((body, bodyIndex) => {
      const rows = rowsByBody[bodyIndex];
      const isExpanded = "expanded" in body.dataset;
      const reference = rows.find((row) => row.matches(".best"));
      rows.forEach((row, index) => row.classList.toggle("collapsed", !isExpanded && index >= limit && row !== reference));
      const footer = body.querySelector(".footer") ?? createFooter(body);
      footer.hidden = rows.length <= limit;
      footer.querySelector("button").textContent = isExpanded ? "Show fewer" : `Show all ${rows.length}`;
      footer.querySelector("button").ariaExpanded = isExpanded;
    });
  }
}

function createFooter(body) {
  const row = Object.assign(body.insertRow(), { className: "footer" });
  const cell = Object.assign(row.insertCell(), { colSpan: body.parentElement.rows[0].cells.length });
  cell.append(Object.assign(document.createElement("button"), { className: "expand" }));
  return row;
}

function describeFilters({ data, indices, dataset }) {
  const sentences = [];
  if (dataset) sentences.push(`Values and ranks are those of ${dataset.name} alone.`);
  if (indices.length < data.methods.length) {
    sentences.push(`${indices.length} of ${data.methods.length} methods are shown; their ranks, tests and differences still count the hidden ones.`);
  }
  if (sentences.length) {
    sentences.push("The verdict and the answers cover the whole study. To recompute them, run fsbench report with --method or --dataset.");
  }
  return sentences.join(" ");
}

function setUpFilters(article) {
  const data = JSON.parse(article.querySelector("script.data").textContent);
  let filters = readFilters(article, data);
  const redrawCharts = observeCharts(article, () => filters);
  const showColumns = () => {
    const isChecked = article.querySelector("[name=columns]").checked;
    article.querySelector(".leaderboard").classList.toggle("all-columns", isChecked);
  };
  article.addEventListener("input", (event) => {
    if (event.target.name === "columns") return showColumns();
    filters = readFilters(article, data);
    if (event.target.name === "dataset") showDataset(article, filters);
    filterRows(article, filters);
    collapseLeaderboard(article);
    article.querySelector(".status").textContent = describeFilters(filters);
    redrawCharts();
  });
  article.addEventListener("sort", () => collapseLeaderboard(article));
  article.addEventListener("click", ({ target }) => {
    if (!target.matches("button.expand")) return;
    target.closest("tbody").toggleAttribute("data-expanded");
    collapseLeaderboard(article);
  });
  collapseLeaderboard(article);
}

document.querySelectorAll("article").forEach(setUpFilters);
