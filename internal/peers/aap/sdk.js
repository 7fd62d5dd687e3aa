// Runs the npm SDK on request. Each line in is {load} or {work, n}; each line out is the last answer.
const aap = require(process.argv[2]);
let card, text, decoded;
const works = {
  verify: () => aap.verifyTrace(decoded, card).violations.length,
  verifyJSON: () => aap.verifyTrace(JSON.parse(text), card).violations.length,
  drift: () => aap.detectDrift(card, decoded).length,
  driftJSON: () => aap.detectDrift(card, JSON.parse(text)).length,
};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  if (request.text) [card, text, decoded] = [request.card, request.text, JSON.parse(request.text)];
  const work = works[request.work];
  let answer;
  for (let i = 0; i < request.n; i++) answer = work();
  console.log(answer);
});
