// Opens a page in headless Chromium, acts on it, and prints what it reads.
// Usage: node browse.mjs CHROMIUM PAGE STEPS, where STEPS is a JSON list of
// [verb, selector, value]. It fails if the page errs, alerts or loads anything.
import {pathToFileURL} from "node:url";
import {chromium} from "playwright-core";

const [executablePath, path, steps] = process.argv.slice(2);
const browser = await chromium.launch({executablePath, args: ["--disable-gpu", "--disable-quic"]});
const page = await browser.newPage({viewport: {width: 1240, height: 900}});
page.setDefaultTimeout(120_000);
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("dialog", (dialog) => faults.push("a dialog opened") && dialog.dismiss());
page.on("request", (request) => request.isNavigationRequest() || faults.push("it loads " + request.url()));

const verbs = {
  fill: (target, value) => target.fill(value),
  select: (target, value) => target.selectOption(value).then(() => undefined),
  click: (target) => target.click(),
  text: (target) => target.innerText(),
  count: async (target) => String(await target.count()),
  screenshot: (target, path) => target.screenshot({path}).then(() => undefined),
};
const read = [];
try {
  await page.goto(pathToFileURL(path).href);
  for (const [verb, selector, value] of JSON.parse(steps)) read.push(await verbs[verb](page.locator(selector), value));
} finally {
  await browser.close();
  faults.forEach((fault) => console.error(fault));
}
console.log(JSON.stringify(read.filter((answer) => answer !== undefined)));
process.exitCode = faults.length ? 1 : 0;
