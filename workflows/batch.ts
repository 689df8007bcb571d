import { continueAsNew, setHandler } from "@temporalio/workflow";
import { afterNews, nextMove, openingTally, type BatchLimits, type BatchTally } from "../src/loop/batches.js";
import { stepQuery } from "./definitions.js";
import { historyIsLong } from "./history-limits.js";
import { office, WATCH_MS } from "./office.js";
import { checkStart } from "./senders.js";

export interface BatchInput {
  format: 1;
  name: string;
  run: string;
  limits: BatchLimits;
  /** `turns` is how many rows the batch works on. The first `underWay` of them had been started before. */
  turns: number;
  underWay: number;
  /** Its rows are yet to be found, so the two counts will change. */
  searches?: true;
  /** What the workflow's last run left. */
  tally?: BatchTally;
}

/**
 * Feeds a batch's rows to their agent. Each row is a task of its own rather than a child, so that it outlives this
 * workflow's runs, and the rows themselves stay in the store: history holds only their numbers.
 */
export async function perdureBatch(given: BatchInput): Promise<void> {
  checkStart(given);
  const { name, run, limits } = given;
  let [input, tally] = [given, given.tally ?? openingTally(given.underWay, Date.now())];
  setHandler(stepQuery, () => tally.next);
  while (input.searches) {
    if (historyIsLong()) return continueAsNew<typeof perdureBatch>(input);
    const found = await office().findRows({ name, run, waitMs: WATCH_MS });
    if (found) [input, tally] = [{ ...input, ...found, searches: undefined }, openingTally(found.underWay, Date.now())];
  }
  const { turns } = input;
  for (let move; (move = nextMove(tally, limits, turns, Date.now()));) {
    if (historyIsLong()) return continueAsNew<typeof perdureBatch>({ ...input, tally });
    const news = await office().tendRows({ name, run, tally, ...move, waitMs: Math.min(move.waitMs, WATCH_MS) });
    tally = afterNews(tally, news, limits, Date.now());
  }
  await office().endBatch({ run, tally });
}
