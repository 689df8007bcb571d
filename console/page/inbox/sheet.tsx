// The rows that one approval covers. The approver can strike any of them out.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { sheetWords } from "../../../src/loop/approval.js";
import type { SheetToApprove } from "../../../src/loop/requests.js";
import { useMayDecide } from "../api.js";
import { honest } from "../words.js";
import { extrasOf, type Card } from "./cards.js";

export function SheetRows({ item, sheet }: { item: Card; sheet: SheetToApprove }): JSX.Element {
  const { columns, rows, computed, unchecked } = sheet;
  const [extras, mayDecide, [, redraw]] = [extrasOf(item), useMayDecide(), useState(0)];
  const struck = item.outcome?.struck ?? extras.strike ?? [];
  const keep = (row: number, isKept: boolean) => {
    extras.strike = isKept ? struck.filter((each) => each !== row) : [...struck, row];
    redraw((turn) => turn + 1);
  };
  return (
    <section class="stack tight sheet" aria-label="The sheet">
      <p class="text record" role="status">
        {honest(sheetWords(sheet, struck))}
      </p>
      <div class="lines" tabIndex={0} role="region" aria-label="Rows to approve">
        <table>
          <thead>
            <tr>
              {["Row", ...columns].map((column) => (
                <th>{honest(column)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ row, cells }) => (
              <tr key={row} class={struck.includes(row) ? "struck" : undefined}>
                <td>
                  <label class="row">
                    <input
                      type="checkbox"
                      aria-label={`Approve row ${row}`}
                      checked={!struck.includes(row)}
                      disabled={!mayDecide || item.outcome !== undefined}
                      onChange={({ currentTarget }) => keep(row, currentTarget.checked)}
                    />
                    {row}
                  </label>
                </td>
                {cells.map((cell) => (
                  <td>{honest(cell)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="small muted text">
        Untick a row to strike it out. A row that sends anything but its own values, in the same way as below, is asked
        about.
        {computed.length > 0 && ` The site works these out, so they are not compared: ${honest(computed.join(", "))}.`}
      </p>
      {unchecked.length > 0 && (
        <p class="notice warn text">
          The page does not show these columns, so a row that differs in them is asked about:{" "}
          {honest(unchecked.join(", "))}.
        </p>
      )}
      <h3>What row {rows[0]?.row} would send</h3>
    </section>
  );
}
