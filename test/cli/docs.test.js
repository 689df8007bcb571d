import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { CLI, makeHome, ROOT } from "../support/home.js";
import { startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";

const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (file) => readFileSync(join(ROOT, file), "utf8");

/** The anchors that GitHub gives a page's headings. A heading that comes again gets a number. */
function anchorsIn(markdown) {
  const headings = markdown.replace(/^```[^]*?^```/gm, "").matchAll(/^#+ (.+)$/gm);
  const slugs = [...headings].map(([, heading]) =>
    heading
      .replace(/\[(.*?)\]\(.*?\)/g, "$1")
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((each) => each === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

async function readersMachine(t, onPay) {
  const site = await startSite(t, { ...paymentRoutes(onPay, FETCH_FORM), "/api/payments/A-1": "{}" });
  const model = await startModel(t, (view) => {
    const calls = stubbornPayer(site)(view);
    return calls[0][0] === "finish" ? [finish("Paid.", { output: { invoice: "A-1" } })] : calls;
  });
  const anthropic = { ANTHROPIC_API_KEY: "sk-test", ANTHROPIC_BASE_URL: model.url };
  return {
    site,
    home: makeHome(t, {
      PORT: String(await freePort()),
      ERP_URL: site.url,
      ERP_HOST: new URL(site.url).host,
      PERDURE_MODEL: "scripted",
      PERDURE_BASE_URL: model.baseURL,
      ...anthropic,
    }),
  };
}

test("each program in the docs is a file in examples/, and each link leads somewhere", () => {
  const shown = [];
  for (const page of PAGES) {
    for (const [, file, code] of read(page).matchAll(/(?:<!-- (\S+) -->\n)?```[jt]s\n([^]*?)```/g)) {
      assert.equal(code, read(file), `${page} differs from ${file}`);
      shown.push(file.replace("examples/", ""));
    }
    for (const [, path, anchor] of read(page).matchAll(/\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(ROOT, target)), `${page} links to ${path}`);
      if (anchor) assert.ok(anchorsIn(read(target)).includes(anchor), `${page} links to ${path}#${anchor}`);
    }
  }
  assert.deepEqual(shown.sort(), readdirSync(join(ROOT, "examples")));
});

test("a heading's anchor is the one that GitHub gives it", () => {
  const page = "# The `run` command\n## Don't, [ever](x.md)!\n```sh\n# a comment\n```\n### `gave_up`\n### gave_up\n";
  assert.deepEqual(anchorsIn(page), ["the-run-command", "dont-ever", "gave_up", "gave_up-1"]);
});

test("the troubleshooting page has an entry for each way in which a task can fail", () => {
  const [union] = /type FailureReason =[^;]+/.exec(read("src/loop/task.ts"));
  const reasons = [...union.matchAll(/"(\w+)"/g)].map(([, reason]) => reason);
  const entries = [...read("docs/troubleshooting.md").matchAll(/^### `(\w+)`$/gm)].map(([, reason]) => reason);
  assert.deepEqual(entries.sort(), [...reasons, "maxSteps"].sort());
});

for (const [name, prints] of Object.entries({
  agent: "success { invoice: 'A-1' } 1\n",
  approvals: 'approval Press button "Pay"\nsuccess\n',
  session: "success\n",
  client: "success\n",
  tools: "success\n",
  providers: "success true\n",
  chained: "click\nterminate\nsuccess\n",
  gates: "success A-1\n",
  knowledge: "success\n",
  harness: "success\n",
  loop: "success { sentAtStep: 2 }\n",
  "own-workflow": "success\n",
})) {
  test(`examples/${name}.js pays once and ends by itself`, async (t) => {
    const { home, site } = await readersMachine(t);
    const { code, stdout, stderr } = await home.node([join(ROOT, `examples/${name}.js`)]).done;
    assert.deepEqual([code, stdout, site.writes.length], [0, prints, 1], stderr);
  });
}

/** It needs Gitea and LedgerSMB, so test/apps/nightly.test.js runs it. */
const ON_APPLICATIONS = "docs/jobs/run-a-process.md";

for (const page of PAGES.filter((file) => read(file).includes("```sh\n") && file !== ON_APPLICATIONS)) {
  test(`the commands in ${page} pay once`, async (t) => {
    // The example config's hook has something to settle only if the payment is in doubt.
    const { home, site } = await readersMachine(
      t,
      (_, response) => page.includes("workers") && Boolean(response.writeHead(504).end()),
    );
    copyFileSync(join(ROOT, "examples/perdure.config.ts"), join(home.folder, "perdure.config.ts"));
    chmodSync(home.file("perdure", `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`), 0o755);
    const script = [...read(page).matchAll(/```sh\n([^]*?)```/g)].map(([, commands]) => commands).join("");
    await promisify(execFile)("/bin/sh", ["-ec", script], {
      cwd: home.folder,
      timeout: 120_000,
      env: { ...home.env, NODE_EXTRA_CA_CERTS: undefined, PATH: `${home.folder}:${home.env.PATH}` },
    });
    assert.equal(site.writes.length, 1);
  });
}
