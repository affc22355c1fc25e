"use strict";

// What site_index.cpp hands over, and the ways to make elements of it. Its text never passes through markup.
const data = JSON.parse(document.getElementById("data").textContent);
// The colours of the first machine and the second, and of all others beside them.
const PICKED_COLOURS = ["#0072B2", "#D55E00"];
const OTHER_COLOUR = "#8fb4cc";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function figureOf(machine, metric) {
  if (!Object.hasOwn(machine.figures, metric.id)) return null;
  const [value, text, interval, way, tiedTo] = machine.figures[metric.id];
  return {machine, value, text, interval, way, tiedTo};
}

function linkTo(machine) {
  return html("a", {href: `${machine.slug}.html`, title: machine.about}, machine.name);
}

// A chart for each headline figure, across the machines.
const BEST_LISTED = 8;
// The metrics whose charts name every machine.
const unfolded = new Set();

// Each of the sorted figures could have any rank from the first to the last that it does not clearly differ from.
function rankRanges(figures, sign) {
  const lasts = figures.map(figure => figures.findLastIndex(other => sign * other.value <= sign * figure.tiedTo));
  return lasts.map((last, index) => {
    const first = lasts.findIndex(other => other >= index);
    return first === last ? `${first + 1}` : `${first + 1}–${last + 1}`;
  });
}

function rankingRow(figure, rank, most, picked) {
  const colour = PICKED_COLOURS[picked.indexOf(figure.machine)] ?? OTHER_COLOUR;
  const bar = html("div", {class: "bar", style: `width: ${100 * figure.value / most}%; background: ${colour}`});
  const value = html("span", {class: "value", title: figure.interval}, figure.text);
  return [html("span", {class: "rank"}, rank), linkTo(figure.machine), bar, value];
}

// Every machine as a stroke, on the bars' scale.
function stripRow(figures, most) {
  const strokes = figures.map(figure => {
    const x = `${0.5 + 99 * figure.value / most}%`;
    const name = svg("title", {}, `${figure.machine.name}: ${figure.text}`);
    return svg("line", {x1: x, x2: x, y1: "15%", y2: "100%", stroke: PICKED_COLOURS[0], opacity: 0.5}, name);
  });
  const strip = svg("svg", {class: "strip", role: "img", "aria-label": "All machines"}, ...strokes);
  return [html("span"), html("span", {class: "detail"}, `All ${figures.length}`), strip, html("span")];
}

function ranking(metric, machines, picked) {
  const sign = metric.better === "lower" ? 1 : -1;
  const figures = machines.map(machine => figureOf(machine, metric)).filter(figure => figure?.value > 0);
  if (!figures.length) return [];
  figures.sort((a, b) => sign * (a.value - b.value));
  const most = Math.max(figures[0].value, figures.at(-1).value);
  const isListed = (figure, rank) =>
    unfolded.has(metric) || rank < BEST_LISTED || figure === figures.at(-1) || picked.includes(figure.machine);
  const ranks = rankRanges(figures, sign);
  const rows = figures.flatMap((figure, rank) => isListed(figure, rank) ? rankingRow(figure, ranks[rank], most, picked) : []);

  const caption = html("figcaption", {}, metric.better === "lower" ? "Lower is better. " : "Higher is better. ");
  const unlike = [...new Set(figures.map(figure => metric.obstacles[figure.way][figures[0].way]).filter(Boolean))];
  if (unlike.length) caption.append(`Not all were measured alike: ${unlike.join("; ")}. `);
  const chart = html("figure", {}, html("h4", {}, metric.title), html("div", {class: "ranking"}, ...stripRow(figures, most), ...rows), caption);
  if (figures.length > BEST_LISTED + 1) {
    const toggle = caption.appendChild(html("button", {}, unfolded.has(metric) ? "List fewer" : "List all"));
    toggle.addEventListener("click", () => {
      if (!unfolded.delete(metric)) unfolded.add(metric);
      chart.replaceWith(...ranking(metric, machines, picked));
    });
  }
  return [chart];
}

function showRankings(machines, picked) {
  const headlines = data.metrics.filter(metric => metric.is_headline && metric.better !== "neither");
  document.getElementById("rankings").replaceChildren(...headlines.flatMap(metric => ranking(metric, machines, picked)));
}

// Two machines side by side. Whether a difference is real is left to `hwlimits compare`, which has the model of noise.
function ratioText(ratio) {
  if (ratio < 0.1) return `×${Number(ratio.toPrecision(2))}`;
  return `×${ratio.toFixed(ratio < 10 ? 2 : Number(ratio < 100))}`;
}

function ratioCell(metric, first, second) {
  const cell = html("td");
  if (!(first?.value > 0 && second?.value > 0)) return cell;
  const unlike = metric.obstacles[second.way][first.way];
  const direction = metric.better === "neither" ? "" : `${metric.better} is better`;
  const remark = unlike ? `not comparable: ${unlike}` : direction;
  cell.append(html("span", {class: "value"}, ratioText(second.value / first.value)), html("small", {}, remark));
  return cell;
}

function pairRow(metric, pair) {
  const figures = pair.map(machine => figureOf(machine, metric));
  if (!figures.some(Boolean)) return [];
  const cells = figures.map(figure => {
    const content = figure ? [html("span", {class: "value"}, figure.text), html("small", {}, figure.interval)] : ["–"];
    return html("td", {}, ...content);
  });
  const name = html("td", {}, metric.title, " ", html("small", {}, metric.id));
  return [html("tr", {}, name, ...cells, ratioCell(metric, ...figures))];
}

function pairTable(metrics, pair) {
  const names = pair.map(machine => html("th", {}, linkTo(machine)));
  const head = html("tr", {}, html("th", {}, "Figure"), ...names, html("th", {}, "Second ÷ first"));
  const rows = metrics.flatMap(metric => pairRow(metric, pair));
  return html("table", {class: "sides"}, html("thead", {}, head), html("tbody", {}, ...rows));
}

function showPair(pair) {
  const place = document.getElementById("pair");
  if (pair.length < 2) {
    place.replaceChildren();
    return;
  }
  const command = `hwlimits report ${pair.map(machine => `data/${machine.slug}.json`).join(" ")} -o pair.html`;
  const others = pairTable(data.metrics.filter(metric => !metric.is_headline), pair);
  place.replaceChildren(
    html("dl", {}, ...pair.flatMap(machine => [html("dt", {}, linkTo(machine)), html("dd", {}, machine.about)])),
    pairTable(data.metrics.filter(metric => metric.is_headline), pair),
    html("details", {}, html("summary", {}, "All other figures"), others),
    html("p", {}, "These ratios make no allowance for noise. To see which differences are real, and both machines' curves together, run ", html("code", {}, command), " in the site's folder."),
  );
}

// The table: sorting, filtering and picking. The address keeps the filter and the pair, so that a link can share them.
const body = document.querySelector(".catalogue tbody");
const rows = new Map(data.machines.map((machine, index) => [machine, body.rows[index]]));
const filter = document.getElementById("filter");
const choices = [...document.querySelectorAll(".choices select")];

const withSlug = slug => data.machines.find(machine => machine.slug === slug);
const pickedMachines = () => choices.map(choice => withSlug(choice.value)).filter(Boolean);

function passesFilter(machine) {
  const text = machine.words.toLowerCase().replaceAll(/\((r|tm)\)/g, "");
  const words = filter.value.toLowerCase().replaceAll(/\((r|tm)\)/g, "").split(/\s+/);
  return words.every(word => text.includes(word));
}

function show() {
  const picked = pickedMachines();
  const passing = data.machines.filter(passesFilter);
  for (const [machine, row] of rows) {
    row.hidden = !passing.includes(machine);
    row.classList.toggle("picked", picked.includes(machine));
    row.querySelector("input").checked = picked.includes(machine);
  }
  document.getElementById("count").textContent = `${passing.length} of ${rows.size}`;
  const names = picked.map(machine => machine.name).join(" with ");
  document.getElementById("picked").textContent = picked.length === 2 ? `Compare ${names}` : "";
  showPair(picked);
  showRankings(passing, picked);
}

function update() {
  const state = {filter: filter.value, first: choices[0].value, second: choices[1].value};
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  history.replaceState(null, "", `#${query}`);
  show();
}

function pick(machine, isPicked) {
  const others = pickedMachines().filter(other => other !== machine);
  // A third takes the place of the second.
  const picked = isPicked ? [...others.slice(0, 1), machine] : others;
  choices.forEach((choice, index) => { choice.value = picked[index]?.slug ?? ""; });
  update();
}

// The best first, and the other way round at the next click. What was not measured stays last.
function sortBy(head) {
  const order = head.getAttribute("aria-sort");
  const rising = order ? order === "descending" : head.dataset.better !== "higher";
  for (const other of head.parentElement.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", rising ? "ascending" : "descending");
  body.append(...[...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map(row => row.cells[head.cellIndex].dataset.value);
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return (head.cellIndex ? a - b : a.localeCompare(b, "en", {numeric: true})) * (rising ? 1 : -1);
  }));
}

const given = new URLSearchParams(location.hash.slice(1));
filter.value = given.get("filter") ?? "";
filter.addEventListener("input", update);
["first", "second"].forEach((key, index) => {
  const options = data.machines.map(machine => html("option", {value: machine.slug}, machine.name));
  choices[index].append(html("option", {value: ""}, `Choose the ${key} machine`), ...options);
  choices[index].value = withSlug(given.get(key))?.slug ?? "";
  choices[index].addEventListener("change", update);
});
for (const [machine, row] of rows) row.querySelector("input").addEventListener("change", event => pick(machine, event.target.checked));
for (const head of document.querySelectorAll(".catalogue th")) head.addEventListener("click", () => sortBy(head));
// A jump within the page must leave the address as it is.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", event => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  });
}
show();
if (pickedMachines().length === 2) document.getElementById("compare").scrollIntoView();
