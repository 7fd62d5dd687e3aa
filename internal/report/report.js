const pageSize = 100;
const bucketCount = 120;
const decisions = ["deny", "simulate", "ask", "allow"];
let matching = data.rows;
let first = 0;

function row([entry, time, ...places]) {
  const [decision, tool, input, why, outcome, excerpt, session, approver] = places.map((place) => data.texts[place]);
  const detail = (text, className) => text ? element("div", className, text) : "";
  const troubled = ["error", "timeout", "rejected"].includes(outcome);
  return element("tr", "",
    element("td", "tight faint", entry),
    element("td", "tight faint", new Date(time).toISOString().slice(0, 19).replace("T", " ")),
    element("td", "tight " + (decisions.includes(decision) ? decision : ""), approver ? "approved" : decision),
    element("td", "", tool, detail(input, "mono"), detail(session && "session " + session, "faint mono")),
    element("td", "", detail(why, "faint"), outcome && element("div", "mono", element("span", troubled ? "bad" : "good", outcome), " ", excerpt)));
}

function showFrom(index) {
  first = Math.max(0, Math.min(index, matching.length - 1));
  const page = matching.slice(first, first + pageSize);
  byId("calls").replaceChildren(...page.map(row));
  byId("position").textContent = page.length ? `${first + 1}–${first + page.length} of ${matching.length}` : "no calls";
  byId("earlier").disabled = first === 0;
  byId("later").disabled = first + pageSize >= matching.length;
}

const [start, end] = data.rows.reduce(([low, high], [, time]) => [Math.min(low, time), Math.max(high, time)], [Infinity, 0]);
const bucketOf = ([, time]) => Math.floor((time - start) / (end - start + 1) * bucketCount);

function drawChart() {
  const counts = Array.from({length: bucketCount}, () => decisions.map(() => 0));
  for (const call of matching) counts[bucketOf(call)][decisions.indexOf(data.texts[call[2]])]++;
  const tallest = Math.max(1, ...counts.map((bucket) => bucket.reduce((sum, count) => sum + count)));
  const canvas = Object.assign(byId("chart"), {width: bucketCount * 10, height: 160});
  const pen = canvas.getContext("2d");
  const colours = ["#d9443f", "#3b7ddd", "#e09b25", "#2fa36b"];
  counts.forEach((bucket, x) => {
    let top = canvas.height;
    bucket.forEach((count, kind) => {
      const height = count && Math.max(4, count / tallest * (canvas.height - 12));
      pen.fillStyle = colours[kind];
      pen.fillRect(x * 10, top -= height, 8, height);
    });
  });
}

const lowered = data.texts.map((text) => text.toLowerCase());

function filter() {
  const [words, decision] = [byId("search").value.toLowerCase(), byId("decision").value];
  const hits = lowered.map((text) => text.includes(words));
  matching = data.rows.filter((call) => (!decision || data.texts[call[2]] === decision) && call.some((place, i) => i > 1 && hits[place]));
  drawChart();
  showFrom(matching.length - pageSize);
}

byId("search").oninput = byId("decision").oninput = filter;
byId("earlier").onclick = () => showFrom(first - pageSize);
byId("later").onclick = () => showFrom(first + pageSize);
byId("chart").onclick = (event) => {
  const bucket = Math.floor(event.offsetX / event.target.clientWidth * bucketCount);
  const index = matching.findIndex((call) => bucketOf(call) >= bucket);
  showFrom(index < 0 ? matching.length - pageSize : index);
};
filter();
drawHeatmap(byId("heatmap"), byId("heatmap-caption"), data.heatmap.matrix, data.heatmap.labels);
