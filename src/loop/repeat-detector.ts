import { fingerprint } from "../base/text.js";
import type { Action } from "./actions.js";

export type RepeatLevel = 0 | 5 | 8 | 12;

/** A warning level is reached by as many repeats as its number, or by this many steps without progress. */
const STALLS: [RepeatLevel, number][] = [
  [12, 20],
  [8, 15],
  [5, 10],
];
const WINDOW = 20;
const REMEMBERED = 60;
/** After the last warning, the model has this many steps to make progress. */
const GRACE = 3;
const GRID = 64;
const COORDINATE = /^(x|y|(start|end)[XY])$/;
const PASSIVE = /^(screenshot|wait|waitFor|hover|scroll|scrollTo|url|listTabs|cursorPosition)$/;
/** These actions can bring new information while the page stays the same. */
const INFORMATIVE =
  /^(readText|readFile|queryFile|extract|snapshot|find|evaluate|playwright|tool|askHuman|delegate|writeState|fold)$/;

export interface ProgressData {
  /** The pages and the informative actions of the latest steps. */
  met: string[];
  /** The actions since the last progress. */
  actions: string[];
  stalled: number;
  level: RepeatLevel;
  /** Steps since the last level was reached. */
  overdue: number;
  /** The actions of the last step, whose page has not been looked at yet. */
  pending?: { signature: string; type: Action["type"] }[];
}

export function initialProgress(): ProgressData {
  return { met: [], actions: [], stalled: 0, level: 0, overdue: 0 };
}

/** The same for actions that differ only by a few pixels. */
export function signatureOf(action: Action): string {
  const rough = (key: string, value: unknown) =>
    action.type !== "tool" && typeof value === "number" && COORDINATE.test(key) ? Math.floor(value / GRID) : value;
  return fingerprint(JSON.stringify(action, rough));
}

/** Notices a model that makes no progress. Any action that leads to a new page counts as progress. @experimental */
export class RepeatDetector {
  constructor(private readonly data: ProgressData = initialProgress()) {}

  /** The model has had its last warning, and has gone on as before. */
  get isStuck(): boolean {
    return this.data.overdue >= GRACE;
  }

  record(actions: readonly Action[]): void {
    this.data.pending = actions.map((action) => ({ signature: signatureOf(action), type: action.type }));
  }

  /**
   * Notes the page that the recorded actions led to, and returns the warning level just reached, or else 0.
   * @param page any text that changes when the page does
   */
  observe(page: string): RepeatLevel {
    const { data } = this;
    const { pending = [] } = data;
    delete data.pending;
    const findings = [page, ...pending.flatMap(({ signature, type }) => (INFORMATIVE.test(type) ? signature : []))];
    const isNew = findings.some((finding) => !data.met.includes(finding));
    const met = [...new Set([...findings, ...data.met])].slice(0, REMEMBERED);
    Object.assign(data, isNew ? initialProgress() : {}, { met });
    if (isNew) return 0;
    // A site may take an hour over a report, so waiting earns a warning at most.
    const waited = pending.length > 0 && pending.every(({ type }) => type === "wait" || type === "waitFor");
    if (waited && data.level > 0) return 0;
    if (data.level === 12) data.overdue++;
    // Equal actions in one reply count once, since the model chose them before it saw any result.
    const kinds = new Set(pending.map(({ signature, type }) => (PASSIVE.test(type) ? "passive" : signature)));
    data.actions = [...data.actions, ...kinds].slice(-Math.max(WINDOW, kinds.size * 12));
    data.stalled++;
    const repeats = Math.max(0, ...[...kinds].map((kind) => data.actions.filter((each) => each === kind).length));
    const [level = 0] = STALLS.find(([times, steps]) => repeats >= times || data.stalled >= steps) ?? [];
    return level > data.level ? (data.level = level) : 0;
  }
}
