// What a file would do, shown before it can be started.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { moneyWords } from "../../../src/loop/policy/controls.js";
import type { BatchPreview } from "../../api/office-schemas.js";
import { pathTo } from "../../paths.js";
import { Badge } from "../parts.js";
import { Link } from "../router.js";
import { honest, number, outcomeOf, rowsWords, type BadgeWords } from "../words.js";
import { withLabels } from "./batch-words.js";

const PAGE_SIZE = 100;

const NEEDS: Record<BatchPreview["lines"][number]["need"], BadgeWords> = {
  new: ["Will run", "info"],
  retry: ["Will run again", "warn"],
  under_way: ["Under way", "info"],
  next_stage: ["Will go on", "info"],
  held: ["Held", "warn"],
  succeeded: ["Done before", "good"],
  failed: ["Failed before", "bad"],
};

export function HeldRow({
  row,
  id,
  instruction,
  result,
  writes,
}: Omit<BatchPreview["held"][number], "key">): JSX.Element {
  return (
    <span class="stack tight">
      <span>
        <Link to={pathTo("tasks", id)}>Row {row}</Link>: {honest(result.slice(0, 200))}
      </span>
      {writes.slice(-3).map((write) => (
        <span class="write">
          <Badge of={outcomeOf(write)} /> <code>{honest(`${write.method} ${write.url}`)}</code>
        </span>
      ))}
      <span class="text">If it runs again, it is told: {honest(instruction.slice(0, 1000))}</span>
    </span>
  );
}

function Lines({ plan: { columns, lines } }: { plan: BatchPreview }): JSX.Element {
  const [from, setFrom] = useState(0);
  const to = Math.min(from + PAGE_SIZE, lines.length);
  return (
    <div class="stack tight sheet">
      <div class="lines" tabIndex={0} role="region" aria-label="The file's rows">
        <table>
          <thead>
            <tr>
              {["Row", ...columns, "Status"].map((title) => (
                <th scope="col">{honest(title)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {lines.slice(from, to).map(({ row, cells, need }) => (
              <tr key={row}>
                <th scope="row">{row}</th>
                {cells.map((cell) => (
                  <td title={cell.length > 30 ? honest(cell.slice(0, 1000)) : undefined}>
                    {honest(cell.slice(0, 200))}
                  </td>
                ))}
                <td>
                  <Badge of={NEEDS[need]} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {lines.length > PAGE_SIZE && (
        <div class="row">
          <span class="muted">
            {number(from + 1)} to {number(to)} of {number(lines.length)}
          </span>
          <button type="button" class="push" disabled={from === 0} onClick={() => setFrom(from - PAGE_SIZE)}>
            Previous rows
          </button>
          <button type="button" disabled={to === lines.length} onClick={() => setFrom(to)}>
            Next rows
          </button>
        </div>
      )}
    </div>
  );
}

export function Preview({ plan, onResend }: { plan: BatchPreview; onResend: (id: string) => void }): JSX.Element {
  const { rows, toRun, succeeded, failed, notes, first, totals, held } = plan;
  return (
    <section class="stack" aria-label="What will run">
      <h2>
        {number(toRun)} of {rowsWords(rows)} will run
      </h2>
      {totals.map(({ column, amount }) => (
        <p class="text">
          They have a total of <b>{moneyWords({ amount })}</b> under {honest(column)}.
        </p>
      ))}
      {toRun < rows && (
        <p class="notice info">
          This batch has run before: {number(succeeded)} succeeded and {number(failed)} failed. Those rows are left
          alone.
        </p>
      )}
      {notes.map((note) => (
        <p class="notice warn">{honest(withLabels(note))}</p>
      ))}
      {held.length > 0 && (
        <p class="notice warn">
          Held: {rowsWords(held.length)} that may have taken effect. Check the site before you run one again.
        </p>
      )}
      {held.slice(0, PAGE_SIZE).map((each) => (
        <div key={each.id} class="buttons quoted">
          <HeldRow {...each} />
          <button type="button" class="danger" onClick={() => onResend(each.id)}>
            Add row {each.row} to those that run
          </button>
        </div>
      ))}
      <ol class="trail">
        {first.map(({ row, instruction, then = [] }) => (
          <li>
            <span class="small muted">Row {row}</span>
            <span class="text">
              {honest([instruction, ...then].map((text) => text.slice(0, 1000)).join("\nThen: "))}
            </span>
          </li>
        ))}
      </ol>
      <Lines plan={plan} />
    </section>
  );
}
