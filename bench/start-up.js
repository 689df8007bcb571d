// How long the command takes to begin: a run in a new home, which has to start a Temporal server too, and its help.
import { chromiumProgram } from "../dist/src/browser/launch/chromium-program.js";
import { ensureProgram } from "../dist/src/system/program-cache.js";
import { CLI, makeHome, ROOT } from "../test/support/home.js";
import { startModel } from "../test/support/model.js";
import { PAY_FORM, startSite } from "../test/support/site.js";
import { finish } from "../test/support/view.js";
import { eventually } from "../test/support/waiting.js";
import { median, timed } from "./timing.js";

const ROUNDS = 7;

export default async function startUp(scope) {
  const site = await startSite(scope, { "/": PAY_FORM });
  let askedAt;
  const model = await startModel(scope, () => ((askedAt = Date.now()), [finish()]));
  const executablePath = await ensureProgram(chromiumProgram(process.env), process.env);
  const script = `import { chromium } from "playwright-core";
    const browser = await chromium.launch(${JSON.stringify({ executablePath })});
    const page = await browser.newPage();
    await page.goto("${site.url}");
    await page.screenshot({ type: "jpeg", quality: 70 });
    console.log(Date.now());
    await browser.close();`;
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const home = makeHome(scope, { NODE_EXTRA_CA_CERTS: undefined });
    const node = (...args) => home.node(args, { cwd: ROOT }).done;
    let began = Date.now();
    const playwright = Number((await node("--input-type=module", "-e", script)).stdout) - began;
    const [empty, help] = [
      (await timed(() => node(home.file("empty.mjs", "")))).ms,
      (await timed(() => node(CLI, "--help"))).ms,
    ];
    began = Date.now();
    const { code, stderr } = await home.run("run", "Look", "--url", site.url, ...model.flags);
    if (code !== 0) throw new Error(stderr);
    rounds.push({ playwright, run: askedAt - began, empty, help });
    await eventually(() => home.processes().length === 0, "the server to end");
  }
  const of = (pick) => median(rounds.map(pick));
  return [
    {
      what: `run to its first model request, over playwright-core to its first screenshot, median of ${ROUNDS}`,
      value: of(({ run, playwright }) => run / playwright),
      limit: 3,
    },
    { what: "--help over an empty program", value: of(({ help, empty }) => help / empty), limit: 3 },
    ...Object.keys(rounds[0]).map((name) => ({ what: `${name} (ms)`, value: of((round) => round[name]) })),
  ];
}
