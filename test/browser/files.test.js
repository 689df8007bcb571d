import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { test } from "node:test";
import { openSite } from "../support/browser.js";
import { longTest } from "../support/long.js";
import { pdfOf } from "../support/pdf.js";
import { startSite } from "../support/site.js";
import { navigate, refIn } from "../support/view.js";
import { form } from "../support/widgets.js";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const read = (file, offset) => ["browser_read_file", { file, offset }];
const names = (browser) => browser.files.map(({ name }) => name);
const serving = (content, headers) => (_, response) => void response.writeHead(200, headers).end(content);
const attachment = (content, name) => serving(content, { "content-disposition": `attachment; filename="${name}"` });

test("five inline PDFs behind a cookie are each saved once, however they open, and can be read", async (t) => {
  const pdfs = await Promise.all([1, 2, 3, 4, 5].map((n) => pdfOf(`Statement ${n}`, `Total ${n}00.00`)));
  const guarded = (pdf, n) => (request, response) => {
    if (request.headers.cookie !== "session=1") return void response.writeHead(403).end();
    serving(pdf, { "content-type": "application/pdf", "content-disposition": `inline; filename=s${n}.pdf` })(
      request,
      response,
    );
  };
  const { site, browser } = await openSite(t, {
    "/": (_, response) => {
      response.setHeader("set-cookie", "session=1; HttpOnly");
      return `<a href="/1">One</a> <a href="/2" target="_blank">Two</a> <button onclick="window.open('/3')">Three</button>
        <button onclick="viewer.src = '/4'">Four</button><iframe id="viewer"></iframe>`;
    },
    ...Object.fromEntries(pdfs.map((pdf, index) => [`/${index + 1}`, guarded(pdf, index + 1)])),
  });
  const ways = [...["One", "Two", "Three", "Four"].map(browser.click), navigate(`${site.url}/5`)];
  for (const [index, way] of ways.entries()) {
    assert.equal((await browser.call(way)).ok, true);
    assert.match(
      browser.notes,
      new RegExp(`^Downloaded "s${index + 1}.pdf" \\(.*\\). It is saved with the task's result.$`),
    );
  }
  assert.doesNotMatch(browser.page, /Tabs:/);
  assert.equal(site.requests.filter(({ path }) => /^\/\d$/.test(path)).length, 5);
  await browser.call(browser.click("One"));
  assert.match(browser.notes, /"s1.pdf" was downloaded before/);
  assert.deepEqual(
    browser.files.map((file) => file.sha256),
    pdfs.map(sha256),
  );
  assert.match(
    (await browser.call(read("s4.pdf"))).text,
    /\[Page 1 of 2\]\nStatement 4\n\n\[Page 2 of 2\]\nTotal 400.00/,
  );
});

test("what a page makes in memory, a slow link and the answer to a form are saved, each under a safe name", async (t) => {
  const pdf = await pdfOf("Made in memory");
  let exports = 0;
  const { browser } = await openSite(t, {
    "/": `<button onclick="save(['a,b\\n1,2'], '../../x.csv')">Blob</button><a href="/slow" download>Slow</a>
      <button onclick="window.open(window.URL.createObjectURL(new Blob([new Uint8Array([${[...pdf]}])], { type: 'application/pdf' })))">View</button>
      <form method="post" action="/export"><button>Export</button></form><script>
      const save = (parts, download) => Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob(parts)), download }).click();</script>`,
    "/slow": (request, response) => void setTimeout(() => attachment("slow", "../.profile")(request, response), 700),
    "POST /export": (request, response) => attachment(`run ${++exports}`, "Report.csv")(request, response),
  });
  for (const [index, control] of ["Blob", "Slow", "View", "Export", "Export"].entries()) {
    const { ok } = await browser.call(browser.click(control));
    if (!ok && browser.sendAgain()) await browser.call(browser.click(control));
    assert.equal(browser.files.length, index + 1, `${control}: ${browser.notes}\n${browser.page}`);
  }
  assert.ok(
    names(browser).every((name) => /^[^./][^/]*$/.test(name)),
    String(names(browser)),
  );
  assert.deepEqual(names(browser).slice(3), ["Report.csv", "Report (2).csv"]);
  assert.match((await browser.call(read(names(browser)[0]))).text, /a,b\n1,2/);
  assert.match((await browser.call(read(names(browser)[2]))).text, /Made in memory/);
  const recovered = await browser.recover();
  assert.match(recovered.page, /The task's files: .*"Report \(2\).csv"/);
  assert.match((await recovered.call(read("report (2).csv"))).text, /run 2/);
});

test("a text file that the site shows inline is downloaded if it has a name, and is otherwise read as a page", async (t) => {
  const { browser } = await openSite(t, {
    "/": '<a href="/7" target="_blank">Terms</a> <a href="/log">Log</a>',
    "/7": serving("Net 30", { "content-type": "text/plain", "content-disposition": "inline; filename=terms.txt" }),
    "/log": serving("one\ntwo", { "content-type": "text/plain" }),
  });
  await browser.call(browser.click("Terms"), browser.click("Log"));
  assert.deepEqual(names(browser), ["terms.txt"]);
  assert.match(browser.page, /- text: one\n- text: two/);
});

test("a download that breaks off or is too large is reported, and is not kept", async (t) => {
  const begun = (length, then) => (_, response) => {
    response.writeHead(200, { "content-disposition": "attachment; filename=big.zip", "content-length": length });
    response.write(Buffer.alloc(100_000), () => then(response));
  };
  const { browser } = await openSite(t, {
    "/": '<a href="/broken">Broken</a> <a href="/huge">Huge</a> <a href="/gone.pdf" download>Gone</a>',
    "/broken": begun(200_000, (response) => response.destroy()),
    "/huge": begun(101 * 2 ** 20, () => {}),
  });
  await browser.call(browser.click("Broken"));
  assert.match(browser.notes, /"big.zip" was not downloaded: the site refused it or broke off/);
  await browser.call(browser.click("Gone"));
  assert.match(browser.notes, /"gone.*" was not downloaded/);
  await browser.call(browser.click("Huge"));
  assert.match(browser.notes, /"big.zip" was not downloaded: it is over the limit of 100 MB/);
  assert.deepEqual(browser.files, []);
});

test("text is read in the encoding it was saved in, in pages, and what has no text says so", async (t) => {
  const rows = Array.from({ length: 3000 }, (_, n) => `INV-${n};Müller & Söhne;€${n}`);
  const files = Object.entries({
    "long.csv": rows.join("\r\n"),
    "excel.txt": Buffer.from("\ufeffMüller\t請求書", "utf16le"),
    "old.csv": Buffer.from("Name;Betrag\nM\xfcller;\x805", "latin1"),
    "stray.csv": "Name;Betrag\nAcme\0;5",
    "photo.png": randomBytes(5000).fill(0, 0, 8),
    "scan.pdf": await pdfOf(""),
    "torn.pdf": "%PDF-1.7\nnothing more",
  }).map(([name, data]) => ({ name, data }));
  const { browser } = await openSite(t, "", { files });
  const seen = [];
  for (let offset = 0; offset !== undefined;) {
    const { text } = await browser.call(read("long.csv", Number(offset)));
    seen.push(...text.split("\n").filter((line) => !/page_content|follow/.test(line)));
    offset = /offset (\d+)/.exec(text)?.[1];
  }
  assert.deepEqual(seen, rows);
  const expected = {
    "excel.txt": /\nMüller\t請求書\n/,
    "old.csv": /not text in UTF-8. .* call again with its encoding.*windows-1252/,
    "stray.csv": /\nAcme;5\n/,
    "photo.png": /not text in UTF-8.*can still be uploaded/,
    "scan.pdf": /no text. It may be a scan/,
    "torn.pdf": /cannot be read: /,
    "/etc/passwd": /The task has no file "\/etc\/passwd". It has "long.csv"/,
  };
  for (const [name, pattern] of Object.entries(expected)) assert.match((await browser.call(read(name))).text, pattern);
  const readAs = async (encoding) => (await browser.call(["browser_read_file", { file: "old.csv", encoding }])).text;
  assert.match(await readAs("windows-1252"), /Müller;€5/);
  assert.match(await readAs("klingon"), /"klingon" is not an encoding/);
});

test("a download is read in the encoding that its site names, in a new browser too", async (t) => {
  const served = (type, hex) => (_, response) =>
    void response.writeHead(200, { "content-type": `text/csv; charset=${type}` }).end(Buffer.from(hex, "hex"));
  const { browser: first } = await openSite(t, {
    "/": '<a href="/jp.csv">Japan</a> <a href="/pl.csv" download>Poland</a> <a href="/odd.csv">Odd</a>',
    "/jp.csv": served("Shift_JIS", "8e5293638fa48e96"),
    "/pl.csv": served('"windows-1250"', "a3f3649f"),
    "/odd.csv": served("binary", "c3a9"),
  });
  await first.call(first.click("Japan"), first.click("Poland"), first.click("Odd"));
  const browser = await first.recover();
  const texts = [];
  for (const name of ["jp.csv", "pl.csv", "odd.csv"]) texts.push((await browser.call(read(name))).text.split("\n")[1]);
  assert.deepEqual(texts, ["山田商事", "Łódź", "é"]);
});

const INVOICE = { name: "Rechnung März.pdf", data: randomBytes(4_000_000) };
const NOTES = { name: "notes.txt", data: "Checked" };

/** A site that lists the files which reach it, as "name type sha256". */
async function uploadSite(t, html, open = openSite) {
  const received = [];
  const route = async ({ bytes, headers }) => {
    const fields = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();
    for (const file of fields.getAll("file"))
      received.push(`${file.name} ${file.type} ${sha256(Buffer.from(await file.arrayBuffer()))}`);
    return "Received";
  };
  const script = `<script>function post(files) {
    const body = new FormData();
    for (const file of files) body.append("file", file);
    fetch("/pay", { method: "POST", body });
  }</script>`;
  return { received, ...(await open(t, { "/": html + script, "POST /pay": route }, { files: [INVOICE, NOTES] })) };
}

const upload = (browser, control, file) => ["browser_upload", { ref: refIn(browser.page, control), file }];
const [invoice, notes] = [
  `${INVOICE.name} application/pdf ${sha256(INVOICE.data)}`,
  `notes.txt text/plain ${sha256(NOTES.data)}`,
];

test("a file input takes the task's files, and no other file", async (t) => {
  const inputs =
    '<input type="file" name="file" aria-label="Scans" multiple><input type="file" aria-label="Photo" accept="image/*, .heic">';
  const { received, browser } = await uploadSite(t, form(inputs, 'enctype="multipart/form-data"'));
  for (const path of ["/etc/passwd", "../notes.txt", import.meta.filename]) {
    const { ran, text } = await browser.call(upload(browser, "Scans", path), browser.click("Send"));
    assert.deepEqual([ran, text.startsWith("The task has no file")], [1, true]);
  }
  assert.match((await browser.call(upload(browser, "Photo", "notes.txt"))).text, /takes only image\/\*, .heic/);
  assert.match((await browser.call(upload(browser, "Photo", [INVOICE.name, "notes.txt"]))).text, /one file at a time/);
  assert.match((await browser.call(browser.fill("Scans", "notes.txt"))).text, /Use browser_upload/);
  await browser.call(upload(browser, "Scans", [INVOICE.name, "notes.txt"]), browser.click("Send"));
  assert.deepEqual(received, [invoice, notes]);
});

longTest("a button that opens the chooser, a label, an open chooser and a drop zone all take a file", async (t) => {
  const { received, browser } = await uploadSite(
    t,
    `<button onclick="Object.assign(document.createElement('input'), { type: 'file', onchange() { post(this.files) } }).click()">Attach</button>
    <label>Browse <input type="file" hidden onchange="post(files)"></label><button>Nothing</button>
    <div role="button" ondragover="return false" ondrop="post(event.dataTransfer.files); return false">Drop here</div>`,
  );
  assert.match((await browser.call(["browser_upload", { file: "notes.txt" }])).text, /No file chooser is open/);
  assert.match((await browser.call(upload(browser, "Nothing", "notes.txt"))).text, /opens no file chooser/);
  await browser.call(upload(browser, "Attach", INVOICE.name), upload(browser, "Browse", "notes.txt"));
  // The same file to the same address is a repeat, by whichever control it goes.
  const allowAgain = async () => {
    assert.match((await browser.call(upload(browser, "Drop here", "notes.txt"))).text, /send_again/);
    browser.sendAgain();
  };
  await allowAgain();
  await browser.call(upload(browser, "Drop here", "notes.txt"));
  await allowAgain();
  await browser.call(browser.click("Attach"));
  assert.match(browser.page, /A file chooser is open/);
  await browser.call(["browser_upload", { file: "notes.txt" }]);
  assert.deepEqual(received, [invoice, notes, notes, notes]);
  assert.doesNotMatch(browser.page, /A file chooser is open/);
  assert.match((await browser.recover()).notes, /did not come back: .*the attachment "Rechnung März.pdf"/);
});

test("a download is uploaded through a chooser in another site's frame", async (t) => {
  const inner = await uploadSite(
    t,
    '<input type="file" id="f" hidden onchange="post(files)"><button onclick="f.click()">Attach</button>',
    async (...args) => ({ site: await startSite(...args) }),
  );
  const { browser } = await openSite(t, {
    "/": `<a href="/file">Get</a><iframe src="${inner.site.url.replace("127.0.0.1", "bank.localhost")}"></iframe>`,
    "/file": attachment(NOTES.data, "notes.txt"),
  });
  await browser.call(browser.click("Get"), upload(browser, "Attach", "notes.txt"));
  assert.deepEqual(inner.received, [notes]);
});
