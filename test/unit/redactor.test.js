import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Redactor } from "../../dist/src/browser/secrets/redactor.js";

const LABEL = "{{secret:PW}}";
const redact = (value, text) => new Redactor([{ value, label: LABEL }]).redact(text);
const eachCode = (write) => (text) => [...text].map((character) => write(character.codePointAt(0))).join("");
const json = (text) => JSON.stringify(text).slice(1, -1);

const ENCODINGS = {
  plain: (text) => text,
  uri: encodeURIComponent,
  twice: (text) => encodeURIComponent(encodeURIComponent(text)),
  form: (text) => String(new URLSearchParams({ "": text })).slice(1),
  json,
  nested: (text) => json(json(text)),
  ascii: (text) => json(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  html: (text) =>
    text.replace(/[&<>"]/g, (character) => `&${{ "&": "amp", "<": "lt", ">": "gt", '"': "quot" }[character]};`),
  decimal: eachCode((code) => `&#${code};`),
  hex: (text) => Buffer.from(text).toString("hex").toUpperCase(),
  base64: (text) => Buffer.from(text).toString("base64"),
  base64url: (text) => Buffer.from(text).toString("base64url"),
  base64InUri: (text) => encodeURIComponent(Buffer.from(text).toString("base64")),
};

test("no encoding of a secret leaves more than a few characters of it", () => {
  const secrets = fc.string({
    unit: fc.constantFrom(..."abXY019 %&+\\\"'<>/=?#.*[($ü€😀"),
    minLength: 6,
    maxLength: 70,
  });
  const property = fc.property(secrets, (secret) => {
    const redactor = new Redactor([{ value: secret, label: LABEL }]);
    for (const [name, encode] of Object.entries(ENCODINGS))
      assert.match(redactor.redact(`«${encode(secret)}»`), /^«\{\{secret:PW\}\}[\w%=]{0,9}»$/, name);
    for (const user of ["", "a", "ab", "ann"])
      assert.match(
        redactor.redact(Buffer.from(`${user}:${secret}!`).toString("base64")),
        /^.{0,6}\{\{secret:PW\}\}.{0,4}$/,
      );
  });
  fc.assert(property, { seed: 6, numRuns: 40 });
});

test("a secret is found in another letter case, spaced out, and cut short", () => {
  assert.equal(
    redact("Hunter22", "HUNTER22, h u n t e r 2 2, Hunter… and Hun…"),
    `${LABEL}, ${LABEL}, ${LABEL}… and Hun…`,
  );
});

test("a short secret is only a whole word, and the shortest are left to their fields", () => {
  assert.equal(
    redact("123", "123 1234 0.123 a123 pin=123 x%20123 [ref=e123] MTIz"),
    `${LABEL} 1234 0.123 a123 pin=${LABEL} x%20${LABEL} [ref=e123] ${LABEL}`,
  );
  assert.equal(redact("e1", "- button [ref=e1] e1"), "- button [ref=e1] e1");
});

test("our own words survive a secret that is one of them, and redacting twice changes nothing", () => {
  const line = '- button "Go" [type=password] [ref=e1]: ';
  for (const word of ["button", "password", "secret"])
    assert.equal(redact(word, redact(word, line + word)), line + LABEL);
});

test("a search that nearly matches a secret of backslashes or spaces comes to an end", () => {
  for (const unit of ["\\", '\\"', " ", "a "]) {
    const text = unit.replace(/[ \\]/, "$&$&$&").repeat(40);
    assert.equal(redact(`${unit.repeat(20)}end`, text), text);
  }
});
