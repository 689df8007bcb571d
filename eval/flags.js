import { parseArgs } from "node:util";
import { TASKS } from "./tasks/index.js";

const TOOLSETS = ["browser", "computer", "mixed", "native"];
const DEFAULT_MAX_STEPS = 60;

export const USAGE = `Usage: npm run eval -- --model MODEL [FLAG...]

  --model MODEL    provider/id, or any name together with --base-url
  --base-url URL   the model's server
  --only WORD      only the tasks with this in their id; may be repeated
  --toolset NAME   ${TOOLSETS.join(", ")} (default: the agent's own)
  --max-steps N    for each task (default: ${DEFAULT_MAX_STEPS})
  --json           print the report as JSON
  --list           print the tasks, and run none`;

const OPTIONS = {
  model: { type: "string" },
  "base-url": { type: "string" },
  only: { type: "string", multiple: true, default: [] },
  toolset: { type: "string" },
  "max-steps": { type: "string", default: String(DEFAULT_MAX_STEPS) },
  json: { type: "boolean" },
  list: { type: "boolean" },
  help: { type: "boolean", short: "h" },
};

/** Uses Node's own parser, so that a wrong flag is refused before any package is installed. */
export function readFlags(args) {
  const { model, "base-url": baseURL, only, toolset, "max-steps": steps, json, list, help } = parse(args);
  if (toolset !== undefined && !TOOLSETS.includes(toolset))
    throw new Error(`--toolset is "${toolset}". It must be one of ${TOOLSETS.join(", ")}.`);
  if (!/^[1-9]\d*$/.test(steps)) throw new Error(`--max-steps is "${steps}". It must be a whole number above 0.`);
  const tasks = choose(only);
  if (!model && !list && !help) throw new Error(`--model is missing.\n\n${USAGE}`);
  return { model, baseURL, toolset, maxSteps: Number(steps), tasks, json, list, help };
}

function parse(args) {
  try {
    return parseArgs({ args, options: OPTIONS }).values;
  } catch (error) {
    throw new Error(`${error.message}\n\n${USAGE}`);
  }
}

function choose(words) {
  const unknown = words.find((word) => word === "" || !TASKS.some(({ id }) => id.includes(word)));
  if (unknown !== undefined) throw new Error(`--only "${unknown}" names no task. --list shows their ids.`);
  return TASKS.filter(({ id }) => words.length === 0 || words.some((word) => id.includes(word)));
}
