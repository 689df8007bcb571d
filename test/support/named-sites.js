import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { generate } from "selfsigned";
import { listen, startSite } from "./site.js";

/**
 * Has this process's browsers reach `http://NAME` and `https://NAME` at two sites on loopback, through a proxy that
 * connects to nothing else.
 */
export async function startNamedSites(t, name, routes) {
  const { private: key, cert } = await generate([{ name: "commonName", value: name }]);
  const plain = await startSite(t, routes);
  const secure = await startSite(t, routes, { server: https.createServer({ key, cert }), scheme: "https" });
  const sites = { [`${name}:80`]: plain, [`${name}:443`]: secure };
  const proxy = http.createServer().on("connect", ({ url }, client) => {
    if (!sites[url]) return void client.destroy();
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, connect(new URL(sites[url].url).port, "127.0.0.1"), client, () => {});
  });
  const before = process.env;
  const address = await listen(t, proxy);
  const others = Object.entries(before).filter(([variable]) => !/_proxy$/i.test(variable));
  process.env = { ...Object.fromEntries(others), HTTP_PROXY: address, HTTPS_PROXY: address };
  t.after(() => (process.env = before));
  return { plain, secure };
}
