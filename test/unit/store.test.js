import assert from "node:assert/strict";
import http from "node:http";
import { test } from "node:test";
import { openStore } from "../../dist/src/store/open-store.js";
import { inBatches } from "../../dist/src/store/store.js";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startS3 } from "../support/s3.js";
import { listen } from "../support/site.js";

for (const [where, settings] of Object.entries({ disk: async () => ({}), S3: startS3 })) {
  (where === "disk" ? test : longTest)(`the store on ${where}`, async (t) => {
    const { env } = makeHome(t, await settings(t));
    const store = await openStore(env);
    const { backend } = store;

    await t.test("gives another process what one wrote, and keeps it encrypted", async () => {
      const ref = await store.artifacts("task").put(Buffer.from("IBAN DE02"));
      assert.equal(String(await (await openStore(env)).artifacts("task").get(ref)), "IBAN DE02");
      const [key] = await backend.list(`artifacts/${store.cipher.digest("task")}`);
      assert.ok(!(await backend.get(key)).includes("IBAN"));
      assert.equal(await store.read("nothing/here"), undefined);
    });

    await t.test("lets exactly one of many claims at once stand", async () => {
      const standing = await Promise.all(
        Array.from({ length: 12 }, (_, claimant) => store.writeOnce("claims/one", claimant)),
      );
      assert.deepEqual(new Set(standing), new Set([await store.read("claims/one")]));
    });

    if (where === "S3")
      await t.test("takes a claim for its own, though the server first answered it with an error", async () => {
        let puts = 0;
        const gateway = http.createServer((request, response) => {
          const { method, headers, url } = request;
          const onward = http.request(env.AWS_ENDPOINT_URL + url, { method, headers }, (answer) =>
            answer.pipe(response.writeHead(method === "PUT" && ++puts === 1 ? 500 : answer.statusCode, answer.headers)),
          );
          request.pipe(onward);
        });
        const shaky = await openStore({ ...env, AWS_ENDPOINT_URL: await listen(t, gateway) });
        assert.deepEqual([await shaky.backend.create("claims/two", Buffer.from("mine")), puts], [true, 2]);
        assert.equal(await shaky.backend.create("claims/two", Buffer.from("yours")), false);
      });

    await t.test("names what is damaged, swapped or missing", async () => {
      await store.write("records/a", "payable");
      const sealed = await backend.get("records/a");
      await backend.put("records/b", sealed);
      await assert.rejects(store.read("records/b"), { message: "The stored records/b is damaged.", transient: false });
      sealed[20] ^= 1;
      await backend.put("records/a", sealed);
      await assert.rejects(store.read("records/a"), /records\/a is damaged/);
      await assert.rejects(store.artifacts("task").get("0".repeat(32)), /artifacts\/\w+\/0+ is missing/);
    });

    await t.test("lists more than one page of keys", async () => {
      await inBatches([...Array(1010).keys()], (index) => store.write(`many/${index}`, index));
      assert.equal(new Set(await backend.list("many")).size, 1010);
    });

    await t.test("refuses another key, and a format that it does not know", async () => {
      await assert.rejects(openStore({ ...env, PERDURE_ENCRYPTION_KEY: "11".repeat(32) }), /is not the key/);
      if (where === "S3")
        await assert.rejects(openStore({ ...env, AWS_SECRET_ACCESS_KEY: "wrong" }), /403 SignatureDoesNotMatch/);
      await store.write("format", { format: 99 });
      await assert.rejects(openStore(env), /format 99, which needs a newer Perdure/);
    });
  });
}
