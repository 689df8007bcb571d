import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json, text } from "node:stream/consumers";
import type { Ledger, Payment } from "./ledger.js";
import { invoicesPage, page, paymentForm, paymentsPage } from "./pages.js";
import { chatCompletion, type ChatRequest } from "./scripted-model.js";

/**
 * Serves the ledger on loopback, and the scripted model under /v1.
 * `beforeAnswering` runs after each payment is booked and before it is confirmed.
 */
export async function startSite(
  ledger: Ledger,
  beforeAnswering: (payment: Payment) => Promise<void>,
  port = 0,
): Promise<{ url: string; close(): void }> {
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
    const html = (status: number, body: string) =>
      response.writeHead(status, { "content-type": "text/html; charset=utf-8" }).end(body);
    const data = (value: unknown) =>
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
    const [, number, payments] = /^\/invoices\/([\w-]+)(\/payments)?$/.exec(pathname) ?? [];
    const invoice = ledger.invoices.find((each) => each.number === number);
    if (pathname === "/v1/chat/completions") return data(chatCompletion((await json(request)) as ChatRequest));
    if (pathname === "/") return html(200, invoicesPage(ledger, searchParams.get("receipt")));
    if (pathname === "/payments") return html(200, paymentsPage(ledger));
    if (!invoice) return html(404, page("Not found", "", "<p>There is no such page.</p>"));
    if (!payments) return html(200, paymentForm(invoice));
    if (request.method !== "POST") return data(ledger.paymentsOf(invoice.number));
    const payment = ledger.pay(invoice, new URLSearchParams(await text(request)));
    if (typeof payment === "string") return html(422, paymentForm(invoice, payment));
    await beforeAnswering(payment);
    return response.writeHead(303, { location: `/?receipt=${payment.receipt}` }).end();
  }

  const server = createServer(
    (request, response) => void serve(request, response).catch((error: Error) => response.destroy(error)),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, close };
}
