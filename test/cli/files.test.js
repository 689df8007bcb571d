import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { startSite } from "../support/site.js";
import { finish, refIn } from "../support/view.js";
import { form } from "../support/widgets.js";

test("--file is uploaded, a download is copied into the task's folder, and show lists the endpoints", async (t) => {
  const site = await startSite(t, {
    "/": form(
      '<input type="file" name="scan" aria-label="Scan">',
      "enctype=\"multipart/form-data\" onsubmit=\"fetch('/rpc?x=1', { method: 'POST', body: JSON.stringify({ method: 'ping', params: [] }) })\"",
    ),
    "POST /rpc": "",
    "POST /pay": (_, response) =>
      void response.writeHead(200, { "content-disposition": 'attachment; filename="../receipt.txt"' }).end("R-9"),
  });
  const model = await startModel(
    t,
    inTurn(
      ({ page, click }) => [
        ["browser_upload", { ref: refIn(page, "Scan"), file: /files: "(.*)"/.exec(page)[1] }],
        click("Send"),
      ],
      [finish()],
    ),
  );
  const home = makeHome(t);
  const run = (content) =>
    home.run(
      "run",
      "Send it",
      "--url",
      site.url,
      "--id",
      "../a b",
      "--file",
      home.file("scan.txt", content),
      "--json",
      ...model.flags,
    );
  const [file] = (await run("Invoice A-1")).json.files;
  assert.match(site.writes.find(({ path }) => path === "/pay").body, /filename="scan.txt"[^]*Invoice A-1/);
  assert.deepEqual(
    [file.bytes, file.sha256, readFileSync(file.path, "utf8")],
    [3, createHash("sha256").update("R-9").digest("hex"), "R-9"],
  );
  assert.match(file.path.replace(join(home.env.PERDURE_HOME, "files"), ""), /^\/[^./][^/]*\/[^./]*receipt.txt$/);

  rmSync(file.path);
  const shown = await home.run("show", "../a b");
  assert.match(shown.stdout, new RegExp(`1  'POST ${site.url}/rpc ping'\n`));
  assert.equal(readFileSync(file.path, "utf8"), "R-9");
  assert.match((await run("Another invoice")).stderr, /was not given this scan.txt/);
  await home.run("prune", "--older-than", "0s");
  assert.deepEqual((await home.run("status", "../a b", "--json")).json.result.files, [file]);
});

longTest("a file that cannot be given is a usage error, before any task exists", async (t) => {
  const home = makeHome(t);
  truncateSync(home.file("huge.bin", ""), 101 * 2 ** 20);
  const cases = [
    [["none.pdf"], /There is no file none.pdf/],
    [[home.folder], /is a folder/],
    [["huge.bin"], /has 101 MB. The limit is 100 MB/],
    [[home.file("a.txt", ""), home.file("tmp/A.txt", "")], /Two files are named A.txt/],
  ];
  for (const [files, message] of cases) {
    const { code, stderr } = await home.run("run", "Send", ...files.flatMap((file) => ["--file", file]));
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  assert.deepEqual((await home.run("list", "--json")).json, []);
});
