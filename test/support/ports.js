import { randomInt } from "node:crypto";
import { freePort } from "../../dist/temporal/embedded/dev-server.js";

const given = new Set();

/**
 * A free port for a program that listens only some seconds from now. It is below the range from which the system
 * picks ports, so no connection takes it meanwhile.
 */
export async function sparePort() {
  for (;;) {
    const port = randomInt(11_000, 32_768);
    if (given.has(port) || (await freePort(port)) !== port) continue;
    given.add(port);
    return port;
  }
}
