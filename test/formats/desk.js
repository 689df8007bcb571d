// What the samples were stored with. They name their site, so it has the same address on every machine.
import http from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { Agent } from "perdure";
import { HISTORY_KEY } from "../histories/key.js";
import { makeHome } from "../support/home.js";
import { startModel } from "../support/model.js";
import { told } from "../support/session.js";
import { listen, paymentRoutes, startSite } from "../support/site.js";
import { stubbornPayer } from "../support/view.js";

export const ERP = "http://erp.test";
export const INSTRUCTION = "Pay {{Invoice}}, for {{Amount}}.";

export async function openDesk(t) {
  const site = await startSite(t, paymentRoutes());
  const proxy = http.createServer().on("connect", (request, client) => {
    if (request.url !== "erp.test:80") return void client.destroy();
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, connect(new URL(site.url).port, "127.0.0.1"), client, () => {});
  });
  for (const name of Object.keys(process.env)) if (/^(https?|no)_proxy$/i.test(name)) delete process.env[name];
  process.env.HTTP_PROXY = await listen(t, proxy);
  const home = makeHome(t, { PERDURE_ENCRYPTION_KEY: HISTORY_KEY });
  const model = await startModel(t, (view) => {
    const [, invoice, amount] = /Task:\nPay ([A-Z]-\d), for (\d+)/.exec(told(view));
    return stubbornPayer({ url: ERP }, invoice, amount)(view);
  });
  const at = (name) => join(home.env.PERDURE_HOME, name);
  const options = { ...model.agent, env: home.env, verbose: 0 };
  return {
    ...{ site, home, model, at, options },
    agent: (more) => home.closing(new Agent({ ...options, ...more })),
    batch: (rows) => {
      const file = home.file("bills.csv", `Invoice,Amount\n${rows.join("\n")}\n`);
      const flags = ["--key", "Invoice", "--url", ERP, "--profile", "erp", "--routine", "pay", "--no-summary"];
      return home.run("batch", file, INSTRUCTION, "--id", "bills", ...flags, ...model.flags);
    },
  };
}
