import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as perdure from "perdure";
import { ROOT } from "../support/home.js";

/** A property access, or a destructuring of the client. */
const USES_SERVICES = /\.services\b|\{[^{}]*\bservices\b[^{}]*\}(: TaskClient| = client\b)/;

test("the commands and the console use TaskClient's methods, and never its services", () => {
  const files = ["cli", "console"]
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => /\.tsx?$/.test(file));
  assert.ok(files.length > 50);
  assert.deepEqual(
    files.filter((file) => USES_SERVICES.test(readFileSync(join(ROOT, file), "utf8"))),
    [],
  );
  for (const breach of ["client.services.store", "const { services } = client;", "({ services }: TaskClient)"])
    assert.match(breach, USES_SERVICES);
});

test("the errors that a user can meet are exported, each with the name of its family", () => {
  const families = {
    UsageError: [
      "UsageError",
      "NotFoundError",
      "ConflictError",
      "InvalidOptionsError",
      "UnknownEncodingError",
      "WrongKeyError",
    ],
    PageError: ["PageError", "DialogOpenError", "StaleRefError"],
    BrowserError: ["BrowserError", "ProviderError"],
    CdpError: ["CdpError"],
    StoreError: ["StoreError"],
    TaskFailure: ["TaskFailure"],
  };
  for (const [family, members] of Object.entries(families))
    for (const member of members) {
      const error = new perdure[member]("It failed.");
      assert.deepEqual([error.name, error instanceof perdure[family]], [family, true], member);
    }
});
