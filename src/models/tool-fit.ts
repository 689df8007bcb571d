import { UsageError } from "../base/errors.js";
import { coordinates } from "../tools/coordinates.js";
import { nativeToolsOf } from "../tools/native/providers.js";
import type { Tool } from "../tools/tool.js";
import { toolsets } from "../tools/toolsets.js";
import type { ModelAdapter, ToolSpec } from "./adapter.js";
import { fullName } from "./model-table.js";
import { plainSchema } from "./plain-schema.js";

/** A tool that the model does not take natively is sent as a function. */
export function takesNatively(
  { provider, info }: Pick<ModelAdapter, "provider" | "info">,
  { native }: ToolSpec,
): boolean {
  return native?.provider === provider && info?.nativeTools?.includes(native.kind) === true;
}

export type ToolsetName = keyof typeof toolsets | "native";

/** The named toolset, or else the best for the model, in the model's coordinates. */
export function toolsetFor(adapter: ModelAdapter, name?: ToolsetName): Tool[] {
  const { nativeTools: [kind] = [], prefersNative, pointRange } = adapter.info ?? {};
  const chosen = name ?? (prefersNative ? "native" : "browser");
  if (chosen !== "native") return toolsets[chosen]({ coordinates: pointRange && coordinates.normalized(pointRange) });
  if (!kind)
    throw new UsageError(`The model ${fullName(adapter)} has no native tools. Use the browser or computer set.`);
  const native = nativeToolsOf(kind);
  const opensPages = native.some((tool) =>
    tool.native?.members?.some((member) => /^(navigate|goto_url)$/.test(member)),
  );
  return opensPages ? native : [...native, ...toolsets.browser().filter(({ name }) => name === "browser_navigate")];
}

/** @throws UsageError for a native tool that is not this model's, or for a set of them that its provider would refuse */
export function checkNativeTools(adapter: ModelAdapter, tools: readonly Tool[]): void {
  const natives = tools.flatMap((tool) => (tool.native ? { tool, ...tool.native } : []));
  const own = adapter.info?.nativeTools ?? [];
  for (const { tool, provider, kind, members = [] } of natives) {
    if (!takesNatively(adapter, tool)) {
      const has = own.length > 0 ? `It takes ${own.join(", ")}.` : "It has no native tools.";
      throw new UsageError(`The model ${fullName(adapter)} cannot take ${provider}'s tool ${kind}. ${has}`);
    }
    if (tool.name !== tool.usualName) throw new UsageError(`The native tool ${tool.usualName} cannot be renamed.`);
    const conflict = natives.find((other) => other.kind !== kind && provider !== "anthropic");
    if (conflict) throw new UsageError(`The native tools ${kind} and ${conflict.kind} do not go together. Keep one.`);
    if (kind === "n1" && natives.length < members.length)
      throw new UsageError("Yutori's n1 takes all of its tools, or none.");
  }
  if (own.length === 1 && own[0] === "n1" && natives.length === 0) {
    throw new UsageError("Yutori's n1 always uses its own tools. Add providers.yutori.toolsets.n1() to the list.");
  }
}

/** @throws UsageError for a schema that is larger than the model takes */
export function checkSchemas(adapter: ModelAdapter, tools: readonly ToolSpec[]): void {
  const limit = adapter.info?.maxSchemaBytes;
  if (!limit) return;
  for (const { name, parameters } of tools) {
    const bytes = Buffer.byteLength(JSON.stringify(plainSchema(parameters)));
    if (bytes < limit) continue;
    throw new UsageError(`The schema of ${name} has ${bytes} bytes, and ${fullName(adapter)} takes under ${limit}.`);
  }
}
