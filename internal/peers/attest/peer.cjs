// Runs in the folder that prepare.sh fills. For each line such as "prove 3" it
// does that work so many times, and answers "ok". Keys and circuit stay in memory.
const fs = require("fs");
const readline = require("readline");
const load = require("module").createRequire(process.cwd() + "/");
const { groth16 } = load("snarkjs");

const depth = Number(process.argv[2]);
const input = {
  epoch: 11, binding: 12, principalId: 13, nonce: 14,
  siblings: Array.from({ length: depth }, (_, i) => 100 + i),
  isRight: Array.from({ length: depth }, (_, i) => i % 2),
};

async function main() {
  const provingKey = { type: "mem", data: fs.readFileSync("proving.zkey") };
  const verifyingKey = JSON.parse(fs.readFileSync("verifying.json"));
  const calculator = await load("./membership_js/witness_calculator.js")(fs.readFileSync("membership_js/membership.wasm"));
  const prove = async () => groth16.prove(provingKey, { type: "mem", data: await calculator.calculateWTNSBin(input) });

  const { proof, publicSignals } = await prove();
  const verify = async () => {
    if (!(await groth16.verify(verifyingKey, publicSignals, proof))) throw new Error("a true proof was refused");
  };
  await verify();
  if (await groth16.verify(verifyingKey, publicSignals.with(1, "1"), proof)) throw new Error("a wrong nullifier was accepted");

  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [work, times] = line.split(" ");
    for (let i = 0; i < Number(times); i++) await { prove, verify }[work]();
    console.log("ok");
  }
  process.exit(0); // its worker threads would keep it alive
}

main();
