import { identify } from "../../dist/src/browser/gate/request-identity.js";

/** The identity of a request as the browser would pause it. A string is a form, an object is JSON, null is a stream. */
export async function requestTo(path, body = "", { method = "POST", headers, control } = {}) {
  const isJson = body !== null && typeof body === "object" && !Buffer.isBuffer(body);
  const content = isJson ? JSON.stringify(body) : body;
  const request = {
    method,
    url: new URL(path, "https://erp.example").href,
    headers: { "content-type": isJson ? "application/json" : "application/x-www-form-urlencoded", ...headers },
    hasPostData: content !== "",
    ...(content && { postDataEntries: [{ bytes: Buffer.from(content).toString("base64") }] }),
  };
  return { ...(await identify({ request, resourceType: "Fetch" })), control };
}
