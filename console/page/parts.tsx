// What both the page and the report are made of. Nothing here needs a browser.
import type { ComponentChildren, JSX } from "preact";
import { RECEIPT_SOURCES } from "../../src/approvals/receipt-words.js";
import { count } from "../../src/base/text.js";
import type { Receipt } from "../../src/loop/journal/writes.js";
import { evidenceIn, isOpenDoubt } from "../../src/loop/task.js";
import type { AuditLine, Details, Status, Step } from "../api/schemas.js";
import { agentWords, dollars, honest, number, outcomeOf, VERIFIED, type BadgeWords } from "./words.js";

type TimeWords = (time: string) => string;

export function Badge({ of: [words, tone] }: { of: BadgeWords }): JSX.Element {
  return <span class={`badge ${tone}`}>{words}</span>;
}

export function Values({ values }: { values: { name: string; value: ComponentChildren }[] }): JSX.Element | null {
  if (values.length === 0) return null;
  return (
    <dl class="values">
      {values.map(({ name, value }) => (
        <div>
          <dt>{honest(name) || "(no name)"}</dt>
          <dd>{typeof value === "string" ? honest(value) || <span class="muted">empty</span> : value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** The address is text and no link, since it is a site's, and the report links to nothing. */
function ReceiptQuote({ by, url, text }: Receipt): JSX.Element {
  return (
    <li class="quoted">
      {text && <p class="text">{honest(text)}</p>}
      <p class="small muted text">
        Receipt {RECEIPT_SOURCES[by]}
        {url && ` at ${honest(url)}`}
      </p>
    </li>
  );
}

export function Result({ result }: { result: NonNullable<Status["result"]> }): JSX.Element {
  const { status, writes, verified } = result;
  const doubts = writes.filter(isOpenDoubt).length;
  const { receipts, errors } = evidenceIn(writes);
  const lacksReceipt = writes.some(
    (write) => write.outcome === "answered" && !write.signIn && !write.background && !write.refused && !write.receipt,
  );
  return (
    <section class="card pad">
      <div class="row">
        <h2>Result</h2>
        {verified && <Badge of={VERIFIED} />}
      </div>
      <p class="text">{honest(result.result)}</p>
      {result.output !== undefined && <pre>{honest(JSON.stringify(result.output, null, 2))}</pre>}
      {doubts > 0 && <p class="notice bad">{count(doubts, "write")} may or may not have arrived. Check on the site.</p>}
      {errors.length + receipts.length > 0 && (
        <ul class="stack" aria-label="Receipts and refusals">
          {errors.map((error) => (
            <li class="quoted">
              <p class="text">{honest(error)}</p>
              <p class="small muted">The site's reason for refusing a write</p>
            </li>
          ))}
          {receipts.map((receipt) => (
            <ReceiptQuote {...receipt} />
          ))}
        </ul>
      )}
      {status === "success" && !verified && lacksReceipt && (
        <p class="small muted">
          Not verified: the site answered, but Perdure did not see a record of everything that was sent. A receipts page
          lets it check.
        </p>
      )}
    </section>
  );
}

type FactsProps = { status: Status; details: Omit<Details, "files">; time: TimeWords };

export function Facts({ status, details, time }: FactsProps): JSX.Element {
  const { inputTokens, outputTokens } = details.tokenUsage;
  const facts = {
    Agent: agentWords(details.agent),
    Started: time(details.createdAt),
    ...(details.finishedAt && { Ended: time(details.finishedAt) }),
    Steps: number(status.step),
    Cost: details.costUsd === null ? "not known" : dollars(details.costUsd),
    Tokens: number(inputTokens + outputTokens),
    "New browsers": number(details.recoveries),
  };
  return <Values values={Object.entries(facts).map(([name, value]) => ({ name, value }))} />;
}

type TrailProps = { lines: AuditLine[]; time: TimeWords; more?: (line: AuditLine) => ComponentChildren };

export function Trail({ lines, time, more }: TrailProps): JSX.Element {
  return (
    <ol class="trail">
      {lines.map((line) => (
        <li>
          <time dateTime={line.at}>{time(line.at)}</time>
          <span>{honest(line.words)}</span>
          {more?.(line)}
        </li>
      ))}
    </ol>
  );
}

function Call({ tool, input, result }: Step["calls"][number]): JSX.Element {
  const said = honest(result?.text.replace(/<\/?page_content>\n?/g, "") ?? "");
  const outcome = result?.ok ? ["✓", "good", "Done"] : ["✕", "bad", "Failed"];
  const [mark, tone, label] = result ? outcome : ["…", "info", "Under way"];
  const name = tool.replace(/^(browser|computer)_/, "").replaceAll("_", " ");
  return (
    <li>
      <details>
        <summary>
          <span class={`mark ${tone}`} role="img" aria-label={label}>
            {mark}
          </span>
          <span>
            {said.split("\n")[0]?.slice(0, 220)} <code>{name}</code>
          </span>
        </summary>
        <pre>{honest(JSON.stringify(input, null, 1) ?? "")}</pre>
        {(said.includes("\n") || said.length > 220) && <pre>{said}</pre>}
      </details>
    </li>
  );
}

type StepCardProps = { step: Step; time: TimeWords; picture: ComponentChildren };

export function StepCard({ step, time, picture }: StepCardProps): JSX.Element {
  return (
    <li class="card step">
      <div class="pad">
        <div class="row">
          <h3>{step.step === 0 ? "Opened the browser" : `Step ${step.step}`}</h3>
          {step.recovered && <Badge of={["New browser", "warn"]} />}
          <time class="muted push" dateTime={step.at}>
            {time(step.at)}
          </time>
        </div>
        {step.reasoning.trim() && <p class="text reasoning">{honest(step.reasoning)}</p>}
        {step.calls.length > 0 && (
          <ul class="calls">
            {step.calls.map((call) => (
              <Call {...call} />
            ))}
          </ul>
        )}
        {step.writes.map((write) => (
          <p class="write">
            <Badge of={outcomeOf(write)} />{" "}
            <code>{honest(`${write.method} ${write.url} ${write.operation ?? ""}`)}</code>{" "}
            <span class="muted">
              {honest([write.why, write.error, write.receipt?.text].filter(Boolean).join(" · "))}
            </span>
          </p>
        ))}
        {step.steering.map((text) => (
          <p class="notice info text">
            <b>Steered:</b> {honest(text)}
          </p>
        ))}
        {[...step.notes, ...(step.compacted ? ["Older steps were summarised for the model."] : [])].map((text) => (
          <p class="note text">{honest(text)}</p>
        ))}
      </div>
      {step.screenshot && (
        <figure>
          {picture}
          <figcaption>{honest(step.url ?? "")}</figcaption>
        </figure>
      )}
    </li>
  );
}
