import { spawn } from "node:child_process";
import { once } from "node:events";
import { z } from "zod";
import { messageOf, UsageError } from "../../base/errors.js";
import { asPageContent } from "../../base/text.js";
import { checked } from "../../system/checked.js";
import { defineTool, ToolError, type CallerTool } from "../caller-tools.js";
import { TEXT_PAGE } from "../page-content.js";
import type { Tool } from "../tool.js";
import { workingFolder, workspaceShape, type WorkspaceOptions } from "./read.js";
import { sandboxFor } from "./sandbox.js";

export interface BashOptions extends WorkspaceOptions {
  /** A command that takes longer is killed and left in doubt. @default 60000 */
  timeoutMs?: number;
}

const NO_NUL = /^[^\0]*$/;

const optionsSchema = z.strictObject({ ...workspaceShape, timeoutMs: z.number().optional() });

export function bashTool(options: BashOptions): Tool {
  const { cwd, name = "bash", timeoutMs } = checked(optionsSchema, options ?? {}, "The tool bash");
  if (process.platform !== "linux")
    throw new UsageError("The bash tool can be confined only on Linux, and runs nowhere else.");
  const folder = workingFolder(cwd);
  const tool = defineTool({
    name,
    description:
      "Run a bash command in the working folder, and get what it prints. It has no network, and nothing outside that folder is kept. Each call is a new shell.",
    schema: z.strictObject({ command: z.string().min(1).max(50_000).regex(NO_NUL) }),
    timeoutMs,
    execute: ({ command }, { signal }) => run(command, folder, signal),
  });
  return { ...(tool as CallerTool), script: "bash" } satisfies CallerTool as Tool;
}

async function run(command: string, folder: string, signal: AbortSignal): Promise<string> {
  const [program, ...args] = await sandboxFor(folder).catch((error: unknown) =>
    Promise.reject(new ToolError(messageOf(error))),
  );
  signal.throwIfAborted();
  const child = spawn(program, [...args, "bash", "-c", command], {
    env: {},
    signal,
    killSignal: "SIGKILL",
    stdio: ["ignore", "pipe", "pipe"],
  });
  let [output, dropped] = ["", 0];
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      dropped += Math.max(0, output.length + text.length - TEXT_PAGE);
      output = (output + text).slice(-TEXT_PAGE);
    });
  }
  const [status] = (await once(child, "close")) as [number | null];
  const cut = dropped > 0 ? ` The first ${dropped} characters of its output are left out.` : "";
  return `It ended with status ${status ?? "none"}.${cut}${output.trim() && `\n${asPageContent(output.trimEnd())}`}`;
}
