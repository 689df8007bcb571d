import { requirePackages } from "../../src/system/optional-packages.js";
import { interruption } from "../interruption.js";
import { configured, serveUntil, startOwnWorker, type WorkerFlags } from "../own-worker.js";
import { withClient } from "../with-client.js";

type Flags = WorkerFlags & { worker: boolean };

export default async function mcp({ worker: withWorker, ...flags }: Flags): Promise<number> {
  requirePackages("perdure mcp", "@modelcontextprotocol/sdk");
  const [{ StdioServerTransport }, { createMcpServer }] = await Promise.all([
    import("@modelcontextprotocol/sdk/server/stdio.js"),
    import("../../console/mcp.js"),
  ]);
  // Stdout is the protocol's, and a config file or a user's tool may log.
  console.log = console.info = console.debug = console.error;
  const config = await configured({ ...flags, logLevel: "silent" });
  const left = new AbortController();
  process.stdin.once("end", () => left.abort());
  return withClient(async (client) => {
    const worker = withWorker ? await startOwnWorker(client, config) : undefined;
    const server = createMcpServer(client, Object.keys(config.agents));
    await server.connect(new StdioServerTransport());
    await serveUntil(worker, AbortSignal.any([left.signal, interruption()])).finally(() => server.close());
  });
}
