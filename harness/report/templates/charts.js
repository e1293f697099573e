// The charts. Each builder maps the filters to plotly.js traces and a layout.

const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"];
const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"];
const FAMILIES = ["filter", "wrapper", "embedded", "relevance", "hybrid"];
const COST_TITLES = { subset_size: "Features kept", stability: "Stability", runtime_s: "Seconds for one selection" };
const FAILURES = ["timeout", "memory", "error"];
const [TEXT_COLOUR, MUTED_COLOUR, GRID_COLOUR] = ["#1c2630", "#b9c1c9", "#e8ecef"];
const ROW_HEIGHT = 19;
const MIN_CHART_WIDTH = 100;
const RESIZE_DELAY_MS = 200;
const START_DELAY_MS = 1000;

// plotly.js reads tags, entities and TeX in every text, so each name passes through this function.
const escapeText = (text) => text.replace(/[&<>$]/g, (character) => `&#${character.charCodeAt(0)};`);
const truncateName = (name, length = 28) => {
  const characters = [...name];
  const half = length / 2;
  return characters.length <= length ? name : [...characters.slice(0, half - 1), "…", ...characters.slice(-half)].join("");
};
const formatLabel = (name) => escapeText(truncateName(name));
const formatNumber = (value) => (value === null ? "not known" : String(Number(value.toPrecision(4))));
const formatHover = (name, ...lines) => [`<b>${escapeText(name)}</b>`, ...lines.map(escapeText)].join("<br>");
const makeTitle = (text) => ({ text: escapeText(text), standoff: 8 });

// The axes are numeric with names as tick labels, so that no name is parsed as a number or a date.
function makeNameAxis(names) {
  return { tickvals: [...names.keys()], ticktext: names.map(formatLabel), range: [names.length - 0.5, -0.5] };
}

function makeRowLayout({ data }, indices, title) {
  return {
    height: ROW_HEIGHT * indices.length + 90,
    xaxis: { title: makeTitle(title) },
    yaxis: makeNameAxis(indices.map((index) => data.methods[index].name)),
  };
}

function makeLogAxis(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (!(low > 0 && high > 4 * low)) return {};
  return { type: "log", dtick: high > 150 * low ? 1 : "D2", minorloglabels: "complete", tickformat: "~r" };
}

// Returns the indices whose names fit beside their points, in order of priority.
function selectLabels(indices, getName, xs, ys, width, height) {
  const scale = (values, length) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map((value) => (length * (value - low)) / (high - low || 1));
  };
  const [left, top] = [scale(xs, width), scale(ys, height)];
  const boxes = [];
  const positions = new Map();
  indices.forEach((index, position) => {
    const length = 6.3 * truncateName(getName(index)).length + 4;
    for (const side of ["right", "left"]) {
      const start = side === "right" ? left[position] + 6 : left[position] - 6 - length;
      const covers = (x, end, y, gap) => x < start + length && end > start && Math.abs(y - top[position]) < gap;
      const isBlocked = boxes.some((box) => covers(...box, 14)) || left.some((x, i) => i !== position && covers(x - 4, x + 4, top[i], 9));
      if (isBlocked || start < -15 || start + length > width + 15) continue;
      boxes.push([start, start + length, top[position]]);
      positions.set(index, `middle ${side}`);
      break;
    }
  });
  return positions;
}

function buildTradeOff({ data, indices, view }, cost, width) {
  const { methods } = data;
  const sign = view.isRank ? 1 : -1;
  const shown = indices.filter((i) => view.score[i] !== null && view[cost][i] !== null);
  const getPriority = (i) => 2 * methods[i].isReference + methods[i].isOnFront;
  shown.sort((a, b) => getPriority(b) - getPriority(a) || sign * (view.score[a] - view.score[b]));
  const [xs, ys] = [view[cost], view.score].map((values) => shown.map((i) => values[i]));
  const xaxis = { title: makeTitle(COST_TITLES[cost]), ...(cost === "stability" ? {} : makeLogAxis(xs)) };
  const getName = (i) => methods[i].name + (view.isRank && methods[i].isIncomplete ? "†" : "");
  const labels = selectLabels(shown, getName, xaxis.type ? xs.map(Math.log) : xs, ys, 0.86 * (width - 70), 240);
  const traces = [...new Set(shown.map((i) => methods[i].family))].sort().map((family) => {
    // The legend copies the first point, so a filled one comes first.
    const members = shown.filter((i) => methods[i].family === family).sort((a, b) => methods[a].kind.localeCompare(methods[b].kind));
    const style = FAMILIES.includes(family) ? FAMILIES.indexOf(family) : FAMILIES.length;
    const [color, symbol] = family === "baseline" ? [TEXT_COLOUR, "x"] : [COLOURS[style], SYMBOLS[style]];
    return {
      name: formatLabel(family),
      mode: "markers+text",
      showlegend: true,
      x: members.map((i) => view[cost][i]),
      y: members.map((i) => view.score[i]),
      marker: { size: 8, symbol, color: members.map((i) => (methods[i].kind === "ranking" ? color : "white")), line: { color, width: 1.5 } },
      text: members.map((i) => (labels.has(i) ? formatLabel(getName(i)) : "")),
      textposition: members.map((i) => labels.get(i) ?? "middle right"),
      textfont: { size: 11, weight: members.map((i) => (methods[i].isOnFront ? 700 : 400)) },
      hovertext: members.map((i) =>
        formatHover(getName(i), `${view.metric}: ${formatNumber(view.score[i])}`, `${COST_TITLES[cost]}: ${formatNumber(view[cost][i])}`),
      ),
    };
  });
  // The ranges are explicit, since those of plotly.js grow with the labels.
  const pad = (values) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const margin = 0.08 * (high - low) || 0.1 * Math.abs(high) || 1;
    return [low - margin, high + margin];
  };
  xaxis.range = pad(xaxis.type ? xs.map(Math.log10) : xs);
  const yaxis = { title: makeTitle(view.metric), range: view.isRank ? pad(ys).reverse() : pad(ys) };
  return [traces, { height: 380, xaxis, yaxis }];
}

function buildDifferences(filters, option) {
  const { data, indices, view } = filters;
  const [kind, task] = option.split(" ");
  const { mean, low, high } = view.differences.find((series) => series.task === task) ?? { mean: [] };
  const shown = indices.filter((i) => data.methods[i].kind === kind && Number.isFinite(mean[i]));
  shown.sort((a, b) => mean[b] - mean[a]);
  const formatInterval = (i) => (high[i] === null ? "not known" : `${formatNumber(low[i])} to ${formatNumber(high[i])}`);
  const trace = {
    mode: "markers",
    x: shown.map((i) => mean[i]),
    y: [...shown.keys()],
    marker: { color: COLOURS[0], size: 7 },
    error_x: { array: shown.map((i) => (high[i] === null ? null : high[i] - mean[i])), width: 0, thickness: 1.3, color: COLOURS[0] },
    hovertext: shown.map((i) => formatHover(data.methods[i].name, `Difference: ${formatNumber(mean[i])}`, `95% interval: ${formatInterval(i)}`)),
  };
  const layout = makeRowLayout(filters, shown, "Difference in score");
  Object.assign(layout.xaxis, { zeroline: true, zerolinecolor: TEXT_COLOUR, rangemode: "tozero" });
  return [[trace], layout];
}

function buildRanks(filters, name) {
  const { data, indices } = filters;
  const { label, values, criticalDifference } = data.study.ranks[name];
  const shown = indices.filter((i) => values[i] !== null).sort((a, b) => values[a] - values[b]);
  const best = Math.min(...values.filter((value) => value !== null));
  const band = { type: "rect", x0: best, x1: best + criticalDifference, yref: "paper", y0: 0, y1: 1 };
  const trace = {
    mode: "markers",
    x: shown.map((i) => values[i]),
    y: [...shown.keys()],
    marker: { color: COLOURS[0], size: 8 },
    hovertext: shown.map((i) => formatHover(data.methods[i].name, `${label}: ${formatNumber(values[i])}`)),
  };
  const shapes = [{ ...band, fillcolor: COLOURS[5], opacity: 0.18, line: { width: 0 }, layer: "below" }];
  return [[trace], { ...makeRowLayout(filters, shown, `${label} (1 is best)`), shapes }];
}

function buildFolds(filters) {
  const { data, indices, curveDataset: view } = filters;
  const shown = indices.filter((i) => view.score[i] !== null).sort((a, b) => view.score[b] - view.score[a]);
  const points = shown.flatMap((i, row) => view.folds[i].map((score, fold) => ({ i, row, score, fold })));
  const folds = {
    name: "one fold",
    x: points.map(({ score }) => score),
    y: points.map(({ row }) => row),
    marker: { symbol: "line-ns-open", color: "#7b8794", size: 9 },
    hovertext: points.map(({ i, score, fold }) => formatHover(data.methods[i].name, `Fold ${fold}: ${formatNumber(score)}`)),
  };
  const means = {
    name: "mean",
    x: shown.map((i) => view.score[i]),
    y: [...shown.keys()],
    marker: { color: COLOURS[0], size: 8 },
    hovertext: shown.map((i) => formatHover(data.methods[i].name, `Mean: ${formatNumber(view.score[i])}`)),
  };
  const traces = [folds, means].map((trace) => ({ ...trace, mode: "markers", showlegend: true }));
  return [traces, makeRowLayout(filters, shown, `${view.metric} on ${truncateName(view.name)}`)];
}

function buildHeatmap(filters, key) {
  const { data, indices, dataset } = filters;
  const views = (dataset ? [dataset] : data.datasets).filter((view) => view[key].some((value) => value !== null));
  const shown = indices.toSorted((a, b) => data.study.score[a] - data.study.score[b]);
  const isRecall = key === "recall";
  const isWide = views.length > 16;
  const describeCell = (i, view) => {
    const [label, value] = isRecall ? ["Recall", view.recall[i]] : [view.metric, view.score[i]];
    return formatHover(data.methods[i].name, view.name, view.status[i] === "ok" ? `${label}: ${formatNumber(value)}` : view.status[i]);
  };
  const failures = shown.flatMap((i, y) => views.flatMap((view, x) => (FAILURES.includes(view.status[i]) ? [{ x, y, text: describeCell(i, view) }] : [])));
  const heatmap = {
    type: "heatmap",
    x: [...views.keys()],
    y: [...shown.keys()],
    z: shown.map((i) => views.map((view) => view[key][i])),
    hovertext: shown.map((i) => views.map((view) => describeCell(i, view))),
    text: shown.map((i) => views.map((view) => view[isRecall ? "recall" : "score"][i]?.toPrecision(3) ?? "")),
    texttemplate: isWide ? "" : "%{text}",
    textfont: { size: 10 },
    colorscale: "Viridis",
    zmin: isRecall ? 0 : -0.2,
    zmax: isRecall ? 1 : 0,
    xgap: 1,
    ygap: 1,
    colorbar: { thickness: 10, lenmode: "pixels", len: 140, y: 1, yanchor: "top", outlinewidth: 0, ...(isRecall ? {} : { tickvals: [-0.2, -0.1, 0], ticktext: ["≤ -0.2", "-0.1", "0"] }) },
  };
  const [x, y, hovertext] = ["x", "y", "text"].map((name) => failures.map((failure) => failure[name]));
  const crosses = { mode: "markers", x, y, hovertext, marker: { symbol: "x-thin-open", color: TEXT_COLOUR, size: 6 } };
  const layout = makeRowLayout(filters, shown, "");
  const xaxis = { ...makeNameAxis(views.map((view) => view.name)), range: [-0.5, views.length - 0.5], side: "top", tickangle: isWide ? -90 : -40, showgrid: false };
  const width = 270 + views.length * (isWide ? 15 : 54);
  return [[heatmap, crosses], { xaxis, yaxis: { ...layout.yaxis, showgrid: false }, height: layout.height + 70, width }];
}

function buildCurves({ data, indices, curveDataset: view }) {
  const { methods } = data;
  const getPoints = (i) => view.curves[i].filter(([size, score]) => size >= 1 && score !== null);
  const shown = indices.filter((i) => getPoints(i).length);
  const getKey = (i) => (methods[i].isReference ? 0 : data.study.score[i]);
  const coloured = shown.filter((i) => !methods[i].isBaseline).sort((a, b) => getKey(a) - getKey(b)).slice(0, COLOURS.length);
  const sizes = shown.flatMap((i) => getPoints(i).map(([size]) => size));
  const getLayer = (i) => methods[i].isBaseline || coloured.includes(i);
  const traces = shown.sort((a, b) => getLayer(a) - getLayer(b)).map((i) => {
    const { name, kind, isBaseline, keepsAll } = methods[i];
    const style = coloured.indexOf(i);
    const color = isBaseline ? TEXT_COLOUR : (COLOURS[style] ?? MUTED_COLOUR);
    const points = getPoints(i);
    const hovertext = points.map(([size, score]) => formatHover(name, `Features kept: ${formatNumber(size)}`, `${view.metric}: ${formatNumber(score)}`));
    // The score of all features is a level across the chart.
    if (keepsAll) points.unshift([Math.min(...sizes), points[0][1]]);
    return {
      name: formatLabel(name),
      mode: keepsAll ? "lines" : kind === "ranking" ? "lines+markers" : "markers",
      showlegend: getLayer(i),
      x: points.map(([size]) => size),
      y: points.map(([, score]) => score),
      line: { color, width: getLayer(i) ? 1.8 : 0.8, dash: keepsAll ? "dash" : isBaseline ? "dot" : "solid" },
      marker: { color, size: kind === "ranking" ? 4 + 2 * getLayer(i) : 9, symbol: (SYMBOLS[style] ?? "circle") + (kind === "ranking" ? "" : "-open") },
      hovertext: keepsAll ? hovertext[0] : hovertext,
    };
  });
  const xaxis = { title: makeTitle(COST_TITLES.subset_size), ...makeLogAxis(sizes) };
  return [traces, { height: 440, xaxis, yaxis: { title: makeTitle(`${view.metric} on ${truncateName(view.name)}`) } }];
}

const BUILDERS = { tradeOff: buildTradeOff, differences: buildDifferences, ranks: buildRanks, folds: buildFolds, heatmap: buildHeatmap, curves: buildCurves };

function loadPlotly() {
  const textContent = document.getElementById("plotly-source").textContent;
  document.head.append(Object.assign(document.createElement("script"), { textContent }));
}

function drawChart(figure, filters) {
  if (!window.Plotly) loadPlotly();
  const plot = figure.querySelector(".plot");
  const [traces, layout] = BUILDERS[figure.dataset.chart](filters, figure.dataset.option, figure.clientWidth);
  const hasData = traces.some((trace) => trace.x.length && trace.y.length);
  figure.classList.toggle("empty", !hasData);
  if (!hasData) return Plotly.purge(plot);
  const axis = { automargin: true, fixedrange: true, zeroline: false, gridcolor: GRID_COLOUR };
  return Plotly.react(
    plot,
    traces.map((trace) => ({ hoverinfo: "text", showlegend: false, ...trace })),
    {
      width: figure.clientWidth,
      font: { family: getComputedStyle(figure).fontFamily, size: 12, color: TEXT_COLOUR },
      margin: { l: 10, r: 16, t: 10, b: 10 },
      hovermode: "closest",
      hoverlabel: { bgcolor: "white", bordercolor: MUTED_COLOUR, font: { color: TEXT_COLOUR }, align: "left" },
      showlegend: true,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false, font: { size: 11 } },
      ...layout,
      xaxis: { ...axis, ...layout.xaxis },
      yaxis: { ...axis, ...layout.yaxis },
    },
    { displayModeBar: false },
  );
}

// Draws the charts of open sections, and returns a function that redraws them. Evaluating plotly.js
// blocks the page for up to a second, so it waits until a chart is needed or the page has settled.
function observeCharts(article, getFilters) {
  const drawn = new Map();
  let isStarted = false;
  const updateCharts = () => {
    for (const figure of isStarted ? article.querySelectorAll("details[open] figure:not([hidden])") : []) {
      const [filters, width] = drawn.get(figure) ?? [];
      const isCurrent = filters === getFilters() && width === figure.clientWidth;
      if (isCurrent || figure.clientWidth < MIN_CHART_WIDTH) continue;
      drawn.set(figure, [getFilters(), figure.clientWidth]);
      drawChart(figure, getFilters());
    }
  };
  const startCharts = () => {
    isStarted = true;
    updateCharts();
  };
  const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && startCharts(), {
    rootMargin: "0px 0px -80px 0px",
  });
  article.querySelectorAll(".plot").forEach((plot) => observer.observe(plot));
  addEventListener("load", () => requestAnimationFrame(() => setTimeout(startCharts, START_DELAY_MS)));
  addEventListener("beforeprint", startCharts);
  article.addEventListener("toggle", updateCharts, true);
  let resizeTimer;
  addEventListener("resize", () => {
    clearTimeout(resizeTimer);
    resizeTimer = setTimeout(updateCharts, RESIZE_DELAY_MS);
  });
  return updateCharts;
}
