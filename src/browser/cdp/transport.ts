import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { messageOf } from "../../base/errors.js";
import { BrowserError } from "./errors.js";

export interface Transport {
  listen(onMessage: (text: string) => void, onClose: (reason: string) => void): void;
  send(text: string): void;
  close(): void;
}

/** `--remote-debugging-pipe`: messages end in a NUL, and Chromium exits when the pipe closes. */
export function pipeTransport(toBrowser: Writable, fromBrowser: Readable): Transport {
  return {
    listen(onMessage, onClose) {
      let parts: Buffer[] = [];
      fromBrowser.on("data", (chunk: Buffer) => {
        let start = 0;
        for (let end = chunk.indexOf(0); end >= 0; start = end + 1, end = chunk.indexOf(0, start)) {
          const text = Buffer.concat([...parts, chunk.subarray(start, end)]).toString();
          parts = [];
          onMessage(text);
        }
        if (start < chunk.length) parts.push(chunk.subarray(start));
      });
      for (const stream of [toBrowser, fromBrowser]) stream.on("error", () => onClose("the browser exited"));
      fromBrowser.on("close", () => onClose("the browser exited"));
    },
    send: (text) => void toBrowser.write(`${text}\0`),
    close() {
      toBrowser.destroy();
      fromBrowser.destroy();
    },
  };
}

export async function socketTransport(url: string, timeoutMs: number): Promise<Transport> {
  const { WebSocket } = await import("ws");
  const socket = new WebSocket(url, { handshakeTimeout: timeoutMs, perMessageDeflate: false, maxPayload: 256 << 20 });
  try {
    await once(socket, "open");
  } catch (error) {
    // The rest of such a URL is often a credential.
    throw new BrowserError(`Cannot connect to the browser at ${new URL(url).host}: ${messageOf(error)}`);
  }
  return {
    listen(onMessage, onClose) {
      socket.on("message", (data: Buffer) => onMessage(data.toString()));
      socket.on("error", (error) => onClose(`the connection to the browser failed: ${error.message}`));
      socket.on("close", () => onClose("the connection to the browser closed"));
    },
    send: (text) => socket.send(text),
    close: () => socket.terminate(),
  };
}
