import http from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "../support/site.js";

/**
 * Passes requests on to `relay.target`. For each POST, `relay.intercept(moment, "PATH BODY")` is called when it has been
 * `sent` and when it has been `answered`. If that returns true, the request or its answer is lost.
 */
export async function startRelay(t, target = "") {
  const relay = { target, intercept: () => false };
  const server = http.createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    const { method, url, headers } = request;
    const isLost = (moment) => method === "POST" && relay.intercept(moment, `${url} ${body}`);
    if (!body || isLost("sent")) return;
    const onward = http.request(relay.target + url, { method, headers }, (answer) => {
      if (isLost("answered")) return void answer.resume();
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    onward.on("error", () => response.destroy()).end(body);
    response.on("close", () => onward.destroy());
  });
  return Object.assign(relay, { url: await listen(t, server) });
}
