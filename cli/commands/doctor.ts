import { doctor as examine, type Check } from "../../client/doctor.js";
import { coloursFor, printable } from "../../client/narration.js";
import { UsageError } from "../../src/base/errors.js";
import { findConfig, loadConfig } from "../config-file.js";
import { EXIT } from "../exit.js";
import { printJson, type JsonFlag } from "../output.js";

type Flags = JsonFlag & { model?: string; baseUrl?: string };

export default async function doctor({ json, model, baseUrl }: Flags): Promise<number> {
  if (baseUrl && !model) throw new UsageError("--base-url needs --model.");
  const baseURL = baseUrl ?? ((model === process.env.PERDURE_MODEL && process.env.PERDURE_BASE_URL) || undefined);
  const { green, red } = coloursFor(process.stdout);
  const print = ({ name, ok, detail }: Check) =>
    console.log(`${ok ? green("✓") : red("✗")} ${name.padEnd(9)}${printable(detail)}`);
  const agents = async () => {
    const file = findConfig(undefined);
    return file ? (await loadConfig(file)).agents : {};
  };
  const report = await examine({ model, baseURL, agents, onCheck: json ? undefined : print });
  if (json) printJson(report);
  return report.ok ? EXIT.success : EXIT.usage;
}
