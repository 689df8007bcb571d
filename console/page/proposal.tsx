// A proposal as a person reads it. The report uses this too, so nothing here needs a script.
import type { ComponentChildren, JSX } from "preact";
import { sheetWords } from "../../src/loop/approval.js";
import type { Difference, NamedValue, Overview, Proposal, SheetToApprove, Table } from "../../src/loop/requests.js";
import { Values } from "./parts.js";
import { honest, number } from "./words.js";

const OPEN_LINES = 6;
const OPEN_ROWS = 12;

type Shown = Omit<Proposal, "screenshot">;

function Fold({ title, open, children }: { title: string; open?: boolean; children: ComponentChildren }): JSX.Element {
  return (
    <details open={open}>
      <summary>{title}</summary>
      <div class="stack tight">{children}</div>
    </details>
  );
}

/** A row whose cells have no headings is one line. */
function Fields({ values }: { values: NamedValue[] }): JSX.Element {
  const unnamed = values.filter(({ name }) => !name).map(({ value }) => value);
  return (
    <>
      {unnamed.length > 0 && <p class="text record">{honest(unnamed.join(" · "))}</p>}
      <Values values={values.filter(({ name }) => name)} />
    </>
  );
}

function Lines({ columns, rows }: Table): JSX.Element {
  const table = (some: string[][]) => (
    <div class="lines" tabIndex={0} role="region" aria-label={`Table of ${honest(columns.join(", "))}`}>
      <table>
        <thead>
          <tr>{columns.map((column) => (column ? <th>{honest(column)}</th> : <td />))}</tr>
        </thead>
        <tbody>
          {some.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{honest(cell)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
  const rest = rows.slice(OPEN_ROWS);
  return (
    <>
      {table(rows.slice(0, OPEN_ROWS))}
      {rest.length > 0 && <Fold title={`More rows (${number(rest.length)})`}>{table(rest)}</Fold>}
    </>
  );
}

/** The rows of a sheet's approval, for reading only. */
export function SheetTable({ sheet }: { sheet: SheetToApprove }): JSX.Element {
  return (
    <>
      <p class="text record">{honest(sheetWords(sheet))}</p>
      <Lines columns={["Row", ...sheet.columns]} rows={sheet.rows.map(({ row, cells }) => [`${row}`, ...cells])} />
    </>
  );
}

function PageText({ lines }: { lines: string[] }): JSX.Element | null {
  const quoted = (some: string[]) => <p class="text quoted small">{some.map(honest).join("\n")}</p>;
  const rest = lines.slice(OPEN_LINES);
  if (lines.length === 0) return null;
  return (
    <>
      {quoted(lines.slice(0, OPEN_LINES))}
      {rest.length > 0 && <Fold title={`More text on the page (${number(rest.length)})`}>{quoted(rest)}</Fold>}
    </>
  );
}

function AsOnPage({ record, entered, filled, tables, lines }: Overview): JSX.Element {
  const hasOwn = record.length + entered.length > 0;
  const altered = entered.filter(({ sentAs }) => sentAs !== undefined);
  return (
    <>
      <Fields values={record} />
      <Fields values={entered} />
      {altered.map(({ name, sentAs = "" }) => (
        <p class="notice warn text">
          {honest(name) || "A field"} is sent as <b>{honest(sentAs) || "nothing"}</b>.
        </p>
      ))}
      {!hasOwn && <Fields values={filled} />}
      {tables.map((table) => (
        <Lines {...table} />
      ))}
      {hasOwn && filled.length > 0 && <p class="small muted">Filled in by the site</p>}
      {hasOwn && <Fields values={filled} />}
      <PageText lines={lines} />
    </>
  );
}

function Changes({ differences }: { differences: Difference[] }): JSX.Element {
  return (
    <ul class="changes">
      {differences.map(({ name, was, now }) => (
        <li>
          {name && <p class="muted text">{honest(name)}</p>}
          <Values
            values={[
              { name: "Approved", value: was ?? <span class="muted">It was not there.</span> },
              { name: "Now", value: now ?? <span class="muted">It has gone.</span> },
            ]}
          />
        </li>
      ))}
    </ul>
  );
}

/** @param files the attachments, as the caller shows them */
export function ProposalView({ proposal, files }: { proposal: Shown; files: ComponentChildren[] }): JSX.Element {
  const { url, leadsTo, request, headers = [], overview, differences, values, text } = proposal;
  const places = { Page: url, "Leads to": leadsTo, Request: request && `${request.method} ${request.url}` };
  const whole = (
    <>
      {overview ? (
        <AsOnPage {...overview} />
      ) : (
        <AsOnPage
          record={[]}
          entered={[]}
          filled={values.filter(({ value }) => value)}
          tables={[]}
          lines={text ? [text] : []}
        />
      )}
      <Values values={files.map((value) => ({ name: "Attached", value }))} />
    </>
  );
  return (
    <div class="stack tight proposal">
      {differences ? (
        <>
          <Changes differences={differences} />
          <Fold title="All of it, as it is now">{whole}</Fold>
        </>
      ) : (
        whole
      )}
      <Fold
        title={request ? "The request as it is sent" : "Addresses"}
        open={request && !differences && (!overview || overview.readRequest)}
      >
        <Values values={request?.fields ?? []} />
        <Values values={headers.map(({ name, value }) => ({ name: `Header ${name}`, value }))} />
        <Values values={Object.entries(places).flatMap(([name, value]) => (value ? { name, value } : []))} />
      </Fold>
    </div>
  );
}
