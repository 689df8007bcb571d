// Follows docs/tutorial.md as a reader does: in an empty folder, on a terminal, typing the answers that the page shows.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";
import { CLI, makeHome, ROOT } from "../support/home.js";

/** A question of Perdure's, and the answer that the page shows after it. */
const PROMPT = /^(.*Type ".*: )(\w+)$/m;

/** Hides what differs from one run to the next: Node's version, the labels of elements, and the ids of rows. */
const masked = (text) => text.replace(/v\d+\.\d+\.\d+|\be\d+\b|\b[0-9a-f]{16}\b/g, "*");

/** What stays on a terminal, where a carriage return starts its line afresh. */
const onScreen = (output) =>
  stripVTControlCharacters(output).replace(/\r+\n/g, "\n").replace(/^.*\r/gm, "").replaceAll("\uFEFF", "");

function assertPrinted(printed, shown) {
  const pattern = shown.map((line) =>
    line === "..." ? "(.*\\n)*" : `${masked(line).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}\\n`,
  );
  const message = `The tutorial shows:\n${shown.join("\n")}\n\nBut this was printed:\n${printed}`;
  assert.match(masked(printed), new RegExp(`^${pattern.join("")}$`), message);
}

async function typeInTerminal(t, commands, shown, options) {
  const terminal = spawn("script", ["-qec", commands.join("\n"), "/dev/null"], options);
  t.after(() => terminal.kill("SIGKILL"));
  const [, question, answer] = PROMPT.exec(shown.join("\n")) ?? [];
  let output = "";
  terminal.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
    if (question && output.endsWith(question)) terminal.stdin.write(`${answer}\n`);
  });
  await once(terminal, "close");
  return onScreen(output);
}

/** Stands in for `npm install`, which test/install/package.js tests. */
function linkPackage(folder) {
  mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
  symlinkSync(ROOT, join(folder, "node_modules/perdure"));
  symlinkSync(CLI, join(folder, "node_modules/.bin/perdure"));
}

test("the tutorial's commands print what it shows, and pay each approved invoice once", async (t) => {
  const port = String(await freePort());
  const page = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8").replaceAll("7374", port);
  const home = makeHome(t, { SHELL: "/bin/sh" });
  const cwd = join(home.folder, "r");
  mkdirSync(cwd);
  const exports = [];
  let site;

  for (const [, language, block] of page.matchAll(/```(\w+)\n([^]*?)\n```/g)) {
    const lines = block.split("\n");
    const commands = lines.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
    const shown = lines.filter((line) => !line.startsWith("$ "));
    if (language === "js") {
      writeFileSync(join(cwd, /Save this program as `(.+?)`/.exec(page)[1]), block);
    } else if (language === "text") {
      assert.deepEqual(site.output.stderr.match(/^Received .*/gm).sort(), lines.sort());
    } else if (block.includes("$ npm install")) {
      linkPackage(cwd);
    } else if (block.includes("--serve")) {
      site = home.node([...commands[0].split(" "), port], { cwd });
      await site.says("/v1\n");
      assertPrinted(site.output.stderr, shown);
    } else {
      assertPrinted(await typeInTerminal(t, [...exports, ...commands], shown, { cwd, env: home.env }), shown);
      exports.push(...commands.filter((command) => command.startsWith("export ")));
    }
  }

  const payments = await (await fetch(`http://127.0.0.1:${port}/payments`)).text();
  const paid = [...payments.matchAll(/<td>R-\d+<td>INV-(\d+)/g)].map(([, number]) => number);
  assert.deepEqual(paid.sort(), ["2041", "2042", "2044", "2045", "2046", "2047"]);
  site.kill("SIGINT");
  assert.equal((await site.done).code, 0);
});

test("the scripted model says when it does not know a task, and a second site says that its port is taken", async (t) => {
  const port = String(await freePort());
  const home = makeHome(t);
  await home.start(["demo", "--serve", port]).says("/v1\n");
  const url = `http://127.0.0.1:${port}`;
  const { json } = await home.run(
    "run",
    "Order lunch.",
    "--url",
    url,
    "--model",
    "scripted",
    "--base-url",
    `${url}/v1`,
    "--json",
  );
  assert.deepEqual([json.reason, json.writes], ["gave_up", []]);
  assert.match(json.result, /does not know this task/);
  const second = await home.run("demo", "--serve", port);
  assert.deepEqual([second.code, second.stderr], [2, `perdure: Port ${port} is in use. Give another: --serve PORT.\n`]);
});
