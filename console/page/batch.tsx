import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { RECEIPT_SOURCES } from "../../src/approvals/receipt-words.js";
import { evidenceIn, isOpenDoubt } from "../../src/loop/task.js";
import type { Batch as BatchStatus, BatchPlan, BatchRow, BatchSettings } from "../api/office-schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayDecide, useMayStart, usePolled, type ApiError } from "./api.js";
import { batchState } from "./batches.js";
import { Heading, Problem, queryOf, usePage, When } from "./controls.js";
import { HeldRow } from "./forms/batch-preview.js";
import { inFormWords, LABELS, withLabels } from "./forms/batch-words.js";
import { Badge } from "./parts.js";
import { Link } from "./router.js";
import { rulesWords } from "./rules-words.js";
import { agentWords, fromNow, honest, number, rowsWords, stateOf, VERIFIED, type BadgeWords } from "./words.js";
import { Unserved, useServedAgents } from "./workers.js";

const PAGE_SIZE = 50;
const SHOWN_COLUMNS = 5;
const SHOWN_HELD = 20;

const COUNTS = [
  ["", "rows", "All"],
  ["success", "succeeded", "Done"],
  ["failure", "failed", "Failed"],
  ["running", "running", "Running"],
  ["waiting", "waiting", "Waiting"],
  ["pending", "pending", "Not begun"],
] as const;

const hasArrived = ({ settled, outcome }: NonNullable<BatchRow["result"]>["writes"][number]) =>
  settled !== undefined && outcome === "answered";

function rowState({ status, result }: BatchRow): BadgeWords {
  if (status === "pending") return ["Not begun", "plain"];
  if (status === "failure" && result?.writes.some(hasArrived) && !result.writes.some(isOpenDoubt))
    return ["Arrived, not finished", "warn"];
  if (status === "running" || status === "waiting") return stateOf({ state: status });
  return result ? stateOf({ state: "finished", result }) : ["Failed", "bad"];
}

/** The cell is narrow, so the site's own words stand alone in it. */
function evidenceOf({ result, earlierStages = [] }: BatchRow): string {
  const { receipts, errors } = evidenceIn([...earlierStages, result].flatMap((each) => each?.writes ?? []));
  return [
    ...receipts.map(({ by, text }) => text ?? RECEIPT_SOURCES[by]),
    ...errors.map((error) => `Refused: ${error}`),
  ].join(" | ");
}

/** A row keeps its place once it is resent, so that a double click cannot land on the next one's button. */
function Held({ name, held }: { name: string; held: BatchPlan["held"] }): JSX.Element {
  const [resent, setResent] = useState<string[]>([]);
  const [error, setError] = useState<ApiError>();
  // Each press waits for the one before, since a start plans the batch from what the last start has stored.
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const resend = (id: string) => {
    setResent((ids) => [...ids, id]);
    queue.current = queue.current
      .then(() => send(apiPath("batches", name, "resume"), { retryFailed: true, resend: [id] }))
      .catch((refusal: ApiError) => {
        setResent((ids) => ids.filter((each) => each !== id));
        setError(refusal);
      });
  };
  return (
    <section class="stack" aria-label="Rows that were not retried">
      <p class="notice warn">
        Not retried: {rowsWords(held.length)} that may have taken effect. Check the site before you run one again.
      </p>
      {held.slice(0, SHOWN_HELD).map((each) => (
        <div key={each.key} class="buttons quoted">
          <HeldRow {...each} />
          <button class="danger" disabled={resent.includes(each.id)} onClick={() => resend(each.id)}>
            {resent.includes(each.id) ? "Running again" : `Run row ${each.row} again`}
          </button>
        </div>
      ))}
      <Problem error={error && inFormWords(error)} />
    </section>
  );
}

function Controls({
  batch,
  hasSource,
  onChange,
}: {
  batch: BatchStatus;
  hasSource: boolean;
  onChange: () => void;
}): JSX.Element {
  const { name, state, failed, pending } = batch;
  const { busy, error, run } = useAction();
  const [mayStop, mayStart] = [useMayDecide(), useMayStart()];
  const [confirming, setConfirming] = useState(false);
  const [held, setHeld] = useState<BatchPlan["held"]>([]);
  const [asked, setAsked] = useState<object>({});
  const tell = (verb: "stop" | "resume", body: object = {}) =>
    run(async () => {
      setAsked(body);
      setHeld((await send<Partial<BatchPlan>>(apiPath("batches", name, verb), body)).held ?? []);
      setConfirming(false);
      onChange();
    });
  const button = (label: string, onClick: () => void, kind = "") => (
    <button key={label} class={kind} aria-disabled={busy} onClick={onClick}>
      {label}
    </button>
  );
  const retry = () => tell("resume", { retryFailed: true });
  const open = state === "running" || state === "stopping";
  return (
    <>
      {confirming && open ? (
        <div class="buttons notice bad">
          <span>Stop, and cancel the rows under way? What they have sent is not undone.</span>
          {button("Yes, cancel them", () => tell("stop", { cancel: true }), "danger")}
          <button onClick={() => setConfirming(false)}>Keep them</button>
        </div>
      ) : (
        <div class="buttons">
          {mayStop && state === "running" && pending > 0 && button("Start no more rows", () => tell("stop"))}
          {mayStop && open && button("Cancel…", () => setConfirming(true), "danger")}
          {mayStart && state !== "running" && pending > 0 && button("Go on", () => tell("resume"), "primary")}
          {mayStart && failed > 0 && pending === 0 && button("Retry failed rows", retry)}
          {mayStart && failed > 0 && pending > 0 && !open && button("Go on, and retry failed rows", retry)}
          {mayStart &&
            hasSource &&
            !batch.finding &&
            button("Look for new rows", () => tell("resume", { findAgain: true }))}
          {mayStart && (
            <Link class="button" to={pathTo("batches", name, "file")}>
              {hasSource ? "Change…" : "Upload another file"}
            </Link>
          )}
          <a class="button" href={`${apiPath("batches", name, "results")}?format=xlsx`}>
            Results as xlsx
          </a>
          <a class="button" href={apiPath("batches", name, "results")}>
            Results as CSV
          </a>
        </div>
      )}
      <Problem error={error && inFormWords(error)} />
      {error?.field === "runAgain" && (
        <div class="buttons">
          {button(LABELS["--run-again"], () => tell("resume", { ...asked, runAgain: true }), "danger")}
        </div>
      )}
      {held.length > 0 && <Held key={held.map(({ id }) => id).join()} name={name} held={held} />}
    </>
  );
}

function Rows({ batch, address }: { batch: BatchStatus; address: URL }): JSX.Element {
  const status = address.searchParams.get("status") ?? "";
  const paging = { size: PAGE_SIZE, everyMs: batch.endedAt ? 30_000 : 2000, filters: { status } };
  const { data, error, pager } = usePage<BatchRow>(apiPath("batches", batch.name, "rows"), address, paging);
  const filtered = (status: string) => `${pathTo("batches", batch.name)}?${queryOf({ status })}`;
  const columns = batch.columns.slice(0, SHOWN_COLUMNS);
  const hasEvidence = data?.some(evidenceOf);
  const { succeeded = 0, failed = 0, pending = 0 } = batch.earlier ?? {};
  const all = {
    ...{ ...batch, rows: batch.rows + succeeded + failed + pending, pending: batch.pending + pending },
    ...{ succeeded: batch.succeeded + succeeded, failed: batch.failed + failed },
  };
  return (
    <section class="stack">
      <nav class="counts" aria-label="Rows by status">
        {COUNTS.map(([filter, count, label]) => (
          <Link class="card" to={filtered(filter)} aria-current={filter === status ? "page" : undefined}>
            <b>{number(all[count])}</b> <span class="small muted">{label}</span>
          </Link>
        ))}
      </nav>
      {failed + pending > 0 && <p class="small muted">A row of an earlier file runs only if a new file has it.</p>}
      <Problem error={error} />
      {data?.length === 0 && <p class="card pad muted">No row has that status.</p>}
      {data && data.length > 0 && (
        <div class="card sheet" tabIndex={0} role="region" aria-label="Rows">
          <table>
            <thead>
              <tr>
                {["Row", "Status", ...columns, "Result", ...(hasEvidence ? ["Receipt or refusal"] : [])].map(
                  (title) => (
                    <th scope="col">{honest(title)}</th>
                  ),
                )}
              </tr>
            </thead>
            <tbody>
              {data.map((row) => (
                <tr key={row.key}>
                  <th scope="row">
                    {row.id ? <Link to={pathTo("tasks", row.id)}>Row {row.row}</Link> : `Row ${row.row}`}
                    {row.earlierFile && <span class="small muted"> of the earlier {honest(row.earlierFile)}</span>}
                  </th>
                  <td>
                    <Badge of={rowState(row)} />{" "}
                    {row.stage && (
                      <span class="small muted">
                        {row.earlierStages?.map(({ id }, at) => (
                          <>
                            <Link to={pathTo("tasks", id)}>stage {at + 1}</Link>,{" "}
                          </>
                        ))}
                        stage {row.stage}{" "}
                      </span>
                    )}
                    {row.note && <Badge of={["Changed since", "warn"]} />}
                    {row.result?.verified && <Badge of={VERIFIED} />}
                    {row.id && row.result?.writes.some(isOpenDoubt) && (
                      <Link to={pathTo("tasks", row.id)}>Settle it</Link>
                    )}
                  </td>
                  {[
                    ...row.cells.slice(0, columns.length),
                    row.result?.result ?? "",
                    ...(hasEvidence ? [evidenceOf(row)] : []),
                  ].map((cell) => (
                    <td title={cell.length > 30 ? honest(cell.slice(0, 1000)) : undefined}>
                      {honest(cell.slice(0, 200))}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {pager}
    </section>
  );
}

function Settings({ data }: { data?: BatchSettings }): JSX.Element | null {
  const parts = [data?.key && `key column: ${data.key}`, data?.startUrl, ...rulesWords(data?.policy)].filter(Boolean);
  return parts.length > 0 ? <p class="small muted text">{honest(parts.join(" · "))}</p> : null;
}

export function Batch({ name, address }: { name: string; address: URL }): JSX.Element {
  const { data: batch, error, refresh } = usePolled<BatchStatus>(apiPath("batches", name), 1500);
  const { data: settings, refresh: refreshSettings } = usePolled<BatchSettings>(apiPath("batches", name, "settings"));
  useEffect(() => void (settings && refreshSettings()), [batch?.startedAt]);
  const served = useServedAgents();
  const ended = (batch?.succeeded ?? 0) + (batch?.failed ?? 0);
  const isServed = batch && served?.includes(batch.agent) !== false;
  const left =
    isServed && batch.msLeft
      ? `, ends ${fromNow(new Date(Date.now() + Math.max(batch.msLeft, 6000)).toISOString())}`
      : "";
  return (
    <>
      <Heading title={name}>{batch && <Badge of={batchState(batch, served)} />}</Heading>
      <Problem error={error} />
      {batch && (
        <div class="stack wide">
          <section class="card pad stack">
            <p class="text lead">{honest(batch.instruction.slice(0, 2000))}</p>
            {batch.then?.map((instruction, at) => (
              <p class="text">
                <span class="muted">Stage {at + 2}:</span> {honest(instruction.slice(0, 2000))}
              </p>
            ))}
            <p class="small muted">
              {honest(batch.fileName)} · agent: {agentWords(batch.agent)} · started <When time={batch.startedAt} />
            </p>
            <Settings data={settings} />
            {(batch.finding ?? batch.finder) && (
              <p class={batch.finding ? "notice info" : "small muted"}>
                {batch.finding ? "It is finding its rows. " : "A task found its rows. "}
                {batch.finder && <Link to={pathTo("tasks", batch.finder)}>See the search</Link>}
              </p>
            )}
            <label class="stack tight">
              {number(ended)} of {rowsWords(batch.rows)}
              {left}
              <progress value={ended} max={batch.rows || 1} />
            </label>
            {batch.reason && <p class="notice warn">{honest(withLabels(batch.reason))}</p>}
            {batch.notes?.map((note) => (
              <p class="notice warn">{honest(withLabels(note))}</p>
            ))}
            {batch.problem && <p class="notice warn">It is held up, and trying again: {honest(batch.problem)}</p>}
            {!batch.endedAt && <Unserved agent={batch.agent} served={served} id={name} />}
            {isServed && batch.waiting > 0 && (
              <p class="notice info">
                Waiting for a person: {rowsWords(batch.waiting)}. <Link to="/">Open the inbox</Link>
              </p>
            )}
            <Controls batch={batch} hasSource={(settings?.find ?? settings?.from) !== undefined} onChange={refresh} />
          </section>
          <Rows key={`${batch.startedAt} ${batch.finding}`} batch={batch} address={address} />
        </div>
      )}
    </>
  );
}
