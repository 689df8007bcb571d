import { createHash } from "node:crypto";
import { open, rename, rm } from "node:fs/promises";
import { getSystemErrorMap } from "node:util";
import type { JSX } from "preact";
import { renderToString } from "preact-render-to-string";
import type { TaskClient } from "../client/task-client.js";
import { withWords } from "../client/trail-words.js";
import { UsageError } from "../src/base/errors.js";
import type { Ref } from "../src/loop/journal/identity.js";
import { isDamage } from "../src/store/backend.js";
import { stepsBefore } from "../src/transcript/timeline.js";
import { asset } from "./assets.js";
import { Badge, Facts, Result, StepCard, Trail, Values } from "./page/parts.js";
import { ProposalView, SheetTable } from "./page/proposal.js";
import { fileWords, honest, stateOf } from "./page/words.js";

const utc = (time: string) => `${time.slice(0, 19).replace("T", " ")} UTC`;

/** Writes all that is known of a task as one page, which has no script and loads nothing. */
export async function writeReport(client: TaskClient, id: string, file: string): Promise<void> {
  await client.claimOf(id);
  const draft = `${file}.${process.pid}.part`;
  const unwritable = (error: NodeJS.ErrnoException): never => {
    // The error's own message names the draft, which the user knows nothing of.
    const known = getSystemErrorMap().get(error.errno ?? 0);
    throw new UsageError(`Cannot write ${file}: ${known?.join(": ") ?? error.message}.`);
  };
  const output = await open(draft, "w", 0o600).catch(unwritable);
  try {
    // A long task's screenshots would not fit in one string.
    for await (const part of reportOf(client, id)) await output.appendFile(part).catch(unwritable);
    await rename(draft, file).catch(unwritable);
  } finally {
    await output.close();
    await rm(draft, { force: true });
  }
}

async function* reportOf(client: TaskClient, id: string): AsyncGenerator<string> {
  const artifacts = client.reader.artifacts(id);
  const [status, details, trail, logged] = await Promise.all([
    client.reader.status(id),
    client.reader.details(id),
    client.audit(id),
    client.reader.auditLog(id),
  ]);
  const picture = async (ref: Ref | undefined, alt: string): Promise<JSX.Element | undefined> => {
    const image = await (ref ? artifacts.get(ref) : Promise.resolve()).catch((error: unknown) => {
      if (!isDamage(error)) throw error;
    });
    if (!image) return undefined;
    return (
      <span class="shot">
        <img src={`data:image/${image[0] === 0x89 ? "png" : "jpeg"};base64,${image.toString("base64")}`} alt={alt} />
      </span>
    );
  };
  const style = asset("app.css");
  const policy = `default-src 'none'; img-src data:; style-src 'sha256-${createHash("sha256").update(style).digest("base64")}'`;
  yield `<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`;
  yield `<meta http-equiv="Content-Security-Policy" content="${policy}">${renderToString(<title>{`Task ${id}`}</title>)}<style>${style}</style></head><body><main class="stack wide">`;
  yield renderToString(
    <>
      <div class="row">
        <h1>Task {id}</h1>
        <Badge of={stateOf(status)} />
      </div>
      <p class="text lead">{honest(details.instruction)}</p>
      {status.result && <Result result={status.result} />}
      <section class="card pad">
        <h2>Facts</h2>
        <Facts status={status} details={details} time={utc} />
        <Values
          values={details.files.map((each) => ({
            name: `${each.given ? "Given" : "Downloaded"}: ${fileWords(each)}`,
            value: `SHA-256 ${each.sha256}`,
          }))}
        />
        <p class="small muted">This report was made on {utc(new Date().toISOString())}.</p>
      </section>
      <section class="card pad">
        <h2>Audit trail</h2>
        {trail.length === 0 && <p class="muted">Nothing was sent, and nobody was asked.</p>}
        <Trail lines={withWords(trail, status.state === "finished")} time={utc} />
      </section>
    </>,
  );
  const asked = logged.filter((entry) => entry.type === "asked").sort((a, b) => a.at.localeCompare(b.at));
  for (const { request, kind, summary, proposal } of asked) {
    yield renderToString(
      <section class="card step">
        <div class="pad">
          <h2>
            What was shown for {kind} {request}
          </h2>
          {kind === "approval" && proposal ? (
            <>
              {proposal.sheet && <SheetTable sheet={proposal.sheet} />}
              <ProposalView proposal={proposal} files={proposal.attachments.map(fileWords)} />
              <p class="small muted text">{honest(`${proposal.action}. ${proposal.reason}`)}</p>
            </>
          ) : (
            <p class="text">{honest(summary)}</p>
          )}
        </div>
        {proposal?.screenshot && (
          <figure>{await picture(proposal.screenshot, "The page, with the control marked")}</figure>
        )}
      </section>,
    );
  }
  const { steps } = await stepsBefore(artifacts, details.transcript, Infinity);
  yield `<h2>Steps</h2>${steps.length === 0 ? '<p class="muted">It took none, or they are no longer kept.</p>' : ""}<ol class="stack">`;
  for (const step of steps.toReversed())
    yield renderToString(
      <StepCard step={step} time={utc} picture={await picture(step.screenshot, `The page after step ${step.step}`)} />,
    );
  yield "</ol></main></body></html>\n";
}
