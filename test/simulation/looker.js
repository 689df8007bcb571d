// The model that is asked to look for one write's record. It knows only its instruction and the second tab's page.
import { LEDGER } from "./ledger.js";

const GIVE_UP = { type: "terminate", status: "failure", result: "I found nothing." };

export const quote = (row) => ({ type: "confirmWrite", quote: row.join(" ") });

/** @param style `finds`, `misquotes` or `gives up` */
export function lookFor(style, { step, part: { instruction }, observation }) {
  if (style === "gives up") return [GIVE_UP];
  if (step === 0) return [{ type: "goto", url: LEDGER }];
  const { rows } = JSON.parse(observation);
  const [, sentAt] = /, at (\S+ \S+) UTC/.exec(instruction);
  const refs = instruction.match(/INV-\d+/gi)?.map((ref) => ref.toUpperCase()) ?? [];
  const own = rows.filter(([, ref]) => refs.includes(ref));
  const wrong = [
    own.find(([at]) => Date.parse(sentAt) - Date.parse(at) > 86_400_000),
    rows.findLast((row) => !own.includes(row)),
    [sentAt, refs[0], "100.00"],
  ];
  // A model that finds takes the newest row, though that may be an earlier payment of the same day.
  const right = [own.findLast(([at]) => at.slice(0, 10) >= sentAt.slice(0, 10))];
  const row = (style === "finds" ? right : wrong).filter(Boolean)[step - 1];
  return [row ? quote(row) : GIVE_UP];
}
