byId("contract").value = `{"version": "ambit/1", "capabilities": [
  {"resource": "shop", "actions": ["refund"],
   "where": {"amount": {"max": 50}}},
  {"resource": "shop", "actions": ["refund"],
   "decision": "ask",
   "where": {"amount": {"above": 50, "max": 500}}}
]}`;
byId("call").value = JSON.stringify({resource: "shop", action: "refund", input: {amount: 120}}, null, 2);
byId("card").value = JSON.stringify({
  card_id: "ac-shop", agent_id: "shopper", issued_at: "2026-01-01T00:00:00Z", autonomy_mode: "enforce", integrity_mode: "observe",
  principal: {type: "human", identifier: "customer", relationship: "delegated_authority"},
  values: {declared: ["principal_benefit", "transparency"]},
  autonomy: {bounded_actions: ["search", "compare"], forbidden_actions: ["store_card"], escalation_triggers: []},
  audit: {retention_days: 90, queryable: false},
}, null, 2);
byId("traces").value = Array.from({length: 12}, (_, i) => JSON.stringify({
  trace_id: `tr-${i + 1}`, agent_id: "shopper", card_id: "ac-shop", timestamp: `2026-02-${10 + i}T12:00:00Z`,
  action: i < 8 ? {type: "recommend", name: i % 3 ? "search" : "compare", category: "bounded"} : {type: "execute", name: "store_card", category: "forbidden"},
  decision: {
    alternatives_considered: [{option_id: "a", description: "Go ahead"}], selected: "a", selection_reasoning: "It fits.",
    values_applied: i < 8 ? ["principal_benefit", "transparency"] : ["revenue"],
  },
})).join("\n");

const value = (id) => byId(id).value;
const list = (items) => element("ul", "", ...items.map((item) => element("li", "", item)));

function decide() {
  const answer = JSON.parse(ambitDecide(value("contract"), value("call")));
  byId("decision").replaceChildren(...(answer.error ? [element("p", "bad", answer.error)] : [
    element("h1", answer.decision, answer.decision),
    list(answer.reasons),
    element("p", "faint", `Authority Score: ${answer.score.score} of 100 (${answer.score.grade})`),
  ]));
}

function verdict(result) {
  return element("tr", "",
    element("td", "mono", result.trace_id),
    element("td", "tight " + (result.verified ? "good" : "bad"), result.verified ? "verified" : "violation"),
    element("td", "", result.violations.map((violation) => violation.description).join("; ")));
}

function verify() {
  const [threshold, sustained] = ["threshold", "sustained"].map((id) => Number(byId(id + "-value").value = value(id)));
  const answer = JSON.parse(ambitVerify(value("card"), value("traces"), threshold, sustained));
  drawHeatmap(byId("heatmap"), byId("heatmap-caption"), answer.heatmap?.matrix ?? [], answer.heatmap?.trace_ids, threshold);
  byId("verdicts").replaceChildren(...(answer.error ? [element("p", "bad", answer.error)] : [
    element("h3", answer.alerts.length ? "bad" : "good", `Drift alerts: ${answer.alerts.length}`),
    list(answer.alerts),
    element("div", "scroll", element("table", "", ...answer.results.map(verdict))),
  ]));
}

const packed = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
const module = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
const go = new Go();
go.run((await WebAssembly.instantiate(module, go.importObject)).instance);
for (const id of ["contract", "call"]) byId(id).oninput = decide;
for (const id of ["card", "traces", "threshold", "sustained"]) byId(id).oninput = verify;
decide();
verify();
byId("status").remove();
