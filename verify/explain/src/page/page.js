"use strict";
// The program's text reaches the page only through `append` and `textContent`, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const UNEXPLAINED = { jobs: [], schedule: [], exceptions: [], cancellations: [], waits: [], warnings: [] };
let outcome = 0;
let step = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
  return parent;
}

const story = () => data.outcomes[outcome].explanation ?? UNEXPLAINED;

function remark({ text, line, law, depth }) {
  const words = element("span", "text", text);
  words.style.paddingLeft = `${Math.min(depth ?? 0, 12) * 1.2}em`;
  const row = element("li", "remark", element("span", "line", line ? `line ${line}` : ""), words);
  if (law) row.append(Object.assign(element("abbr", "law", law), { title: data.laws[law] }));
  if (line) {
    row.classList.add("clickable");
    row.onclick = () => markLine(line);
  }
  return row;
}

function showSummary() {
  document.title = `${data.file}: jobtree explore`;
  byId("file").textContent = data.file;
  const rest = data.total > data.outcomes.length ? ` ${data.outcomes.length} are shown.` : "";
  byId("headline").textContent = data.headline + rest;
  const add = (term, values) => {
    if (values.length === 0) return;
    byId("summary").append(element("div", "", element("dt", "", term), fill(element("dd", ""), values)));
  };
  const code = (line) => element("code", "", line);
  const can = (count) => [count ? `in ${count} of ${data.total}` : data.complete ? "no" : "not in those found"];
  if (data.summary) {
    add(data.complete ? "Always printed" : "In every outcome found", data.summary.always.map(code));
    add("Sometimes printed", data.summary.sometimes.map(([line]) => code(line)));
    add("Can crash", can(data.summary.crashes));
    add("Can hang", can(data.summary.hangs));
  }
  const impossible = data.answer?.first_impossible_line;
  if (impossible) {
    add(`Line ${impossible.number} cannot be`, [impossible.text === null ? "missing" : code(impossible.text)]);
    add("It can be", impossible.instead.map(code));
  }
  for (const note of data.notes) add("Note", [note]);
}

function showOutcomes() {
  fill(byId("outcomes"), data.outcomes.map(({ stdout, exit }, index) => {
    const title = element("strong", exit ? "bad" : "", `${index + 1}: ${data.endings[index]}`);
    const button = element("button", "", title, element("span", "", stdout.join("\n")));
    button.onclick = () => choose(index, 0);
    return button;
  }));
}

function showTimeline() {
  const threads = [...new Set(story().schedule.map((moment) => moment.thread))];
  fill(byId("timeline"), story().schedule.map((moment, index) => {
    const row = remark(moment);
    const thread = element("span", "thread", moment.thread);
    thread.style.setProperty("--thread", threads.indexOf(moment.thread));
    row.prepend(thread);
    row.classList.add("clickable");
    row.classList.toggle("minor", moment.minor);
    row.classList.toggle("prints", "printed" in moment);
    row.onclick = () => goTo(index);
    return row;
  }));
}

function showWhy() {
  const { warnings, waits, exceptions, cancellations } = story();
  const parts = [
    ["Warnings", warnings, "warning"],
    ["Why it never finishes", waits, "bad"],
    ...exceptions.map(({ exception, fate, route }) => [`${exception}: ${fate}`, route, ""]),
    ["Who cancelled whom", cancellations, ""],
  ].filter(([, remarks]) => remarks.length > 0);
  const why = fill(byId("why"), [element("h2", "", "Why")]);
  for (const [heading, remarks, className] of parts) {
    why.append(element("h3", className, heading), fill(element("ul", ""), remarks.map(remark)));
  }
  if (story() === UNEXPLAINED) why.append("This run is too long to explain.");
  else if (parts.length === 0) why.append("Nothing is thrown, cancelled or lost.");
}

// The jobs that exist by now, each under its parent.
function showTree(past) {
  const states = new Map(past.flatMap((moment) => moment.states ?? []));
  const children = new Map([[null, []], ...[...states.keys()].map((job) => [job, []])]);
  for (const job of states.keys()) (children.get(story().jobs[job].parent) ?? children.get(null)).push(job);
  const rows = [];
  const pending = children.get(null).reverse().map((job) => [job, 0]);
  while (pending.length > 0) {
    const [job, depth] = pending.pop();
    const state = element("span", `state ${states.get(job)}`, states.get(job));
    const row = element("li", job === past.at(-1).job ? "now" : "", depth ? "└ " : "", story().jobs[job].name, state);
    row.style.paddingLeft = `${Math.max(depth - 1, 0) * 1.3 + 0.3}em`;
    rows.push(row);
    for (const child of children.get(job).reverse()) pending.push([child, depth + 1]);
  }
  fill(byId("tree"), rows);
}

// Marks one row of a list, and scrolls that list alone to it.
function mark(list, index) {
  list.querySelector(".now")?.classList.remove("now");
  const row = list.children[index];
  if (!row) return;
  row.classList.add("now");
  list.scrollTop = row.offsetTop - list.clientHeight / 2;
}

const markLine = (line) => mark(byId("source"), (line ?? 0) - 1);

function goTo(wanted) {
  const moments = story().schedule;
  const last = Math.max(moments.length - 1, 0);
  step = Math.min(Math.max(wanted, 0), last);
  const past = moments.slice(0, step + 1);
  [...byId("timeline").children].forEach((row, index) => row.classList.toggle("future", index > step));
  mark(byId("timeline"), step);
  markLine(moments[step]?.line);
  showTree(past);
  const printed = past.map((moment) => moment.printed ?? "").join("");
  byId("output").textContent = story() === UNEXPLAINED ? data.outcomes[outcome].stdout.join("\n") : printed;
  Object.assign(byId("slider"), { max: last, value: step });
  byId("position").textContent = `${past.length} of ${moments.length}`;
  byId("first").disabled = byId("back").disabled = step === 0;
  byId("last").disabled = byId("next").disabled = step === last;
}

function choose(index, wantedStep) {
  outcome = Math.min(Math.max(index, 0), data.outcomes.length - 1);
  [...byId("outcomes").children].forEach((button, at) => button.setAttribute("aria-pressed", at === outcome));
  showTimeline();
  showWhy();
  goTo(wantedStep);
}

showSummary();
fill(byId("source"), data.source.replace(/\n$/, "").split("\n").map((line) => element("li", "", line)));
if (data.outcomes.length === 0) {
  for (const id of ["timeline", "tree", "output", "why"]) byId(id).closest("section").hidden = true;
} else {
  showOutcomes();
  byId("first").onclick = () => goTo(0);
  byId("back").onclick = () => goTo(step - 1);
  byId("next").onclick = () => goTo(step + 1);
  byId("last").onclick = () => goTo(Infinity);
  byId("slider").oninput = (event) => goTo(Number(event.target.value));
  document.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move || event.altKey || event.metaKey || event.target === byId("slider")) return;
    event.preventDefault();
    goTo(step + move);
  };
  // A link such as page.html#outcome=2&step=14 opens there.
  const link = new URLSearchParams(location.hash.slice(1));
  const linked = (key) => (parseInt(link.get(key), 10) || 1) - 1;
  choose(linked("outcome"), linked("step"));
}
