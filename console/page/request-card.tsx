import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { InboxItem } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayDecide } from "./api.js";
import { localTime, Problem, Shot, TextForm, When } from "./controls.js";
import { Badge, Values } from "./parts.js";
import { Link } from "./router.js";
import { fileWords, honest, hostOf, type Tone } from "./words.js";

type Proposal = NonNullable<InboxItem["proposal"]>;
type Outcome = NonNullable<InboxItem["outcome"]>;

const KINDS: Record<InboxItem["kind"], [string, Tone]> = {
  approval: ["Approval", "info"],
  question: ["Question", "plain"],
  repeat: ["Possible repeat", "warn"],
};

const OUTCOMES: Record<string, [string, Tone]> = {
  approve: ["Approved", "good"],
  reject: ["Rejected", "bad"],
  answer: ["Answered", "good"],
  arrived: ["Marked as already there", "good"],
  resend: ["Allowed to be sent", "good"],
  stop: ["The task was stopped", "bad"],
  expired: ["It expired with no answer", "plain"],
  closed: ["It is no longer open", "plain"],
};

function titleOf({ kind, summary, proposal }: InboxItem): string {
  if (kind === "question") return "The agent asks";
  if (kind === "repeat") return "This may have been sent already";
  if (proposal?.request) return `Send this to ${hostOf(proposal.request.url)}?`;
  return `${proposal?.action.replace(/^Press (button|link) (".*")$/, "Press $2") ?? /^Action: (Call \S+)/m.exec(summary)?.[1] ?? "Go ahead"}?`;
}

function Approval({ item: { summary, proposal, task } }: { item: InboxItem }): JSX.Element {
  if (!proposal) return <p class="text">{honest(summary)}</p>;
  const { reason, url, leadsTo, request, values, attachments, text } = proposal;
  const files = attachments.map((file) => ({
    name: "Attached",
    value: <a href={apiPath("tasks", task.id, "files", file.name)}>{fileWords(file)}</a>,
  }));
  const places = { Page: url, "Leads to": leadsTo, Request: request && `${request.method} ${request.url}` };
  return (
    <>
      <p class="muted text">
        On <b>{honest(hostOf(url))}</b>. {honest(reason)}
      </p>
      {/^This is not the same/.test(summary) && (
        <p class="notice warn">This is not the same as what was approved before.</p>
      )}
      <Values values={[...(request?.fields ?? values), ...files]} />
      {request && values.length > 0 && (
        <details>
          <summary>Values on the page</summary>
          <Values values={values} />
        </details>
      )}
      {text && (
        <details open={(request?.fields ?? values).length === 0}>
          <summary>Text on the page</summary>
          <p class="text quoted">{honest(text)}</p>
        </details>
      )}
      <details>
        <summary>Addresses</summary>
        <Values values={Object.entries(places).flatMap(([name, value]) => (value ? { name, value } : []))} />
      </details>
    </>
  );
}

function Repeat({
  proposal: { url, values, text, action, reason, earlier },
}: {
  proposal: Proposal;
}): JSX.Element | null {
  if (!earlier) return null;
  const site = honest(hostOf(url));
  const contents = (of: Pick<Proposal, "values" | "text">) =>
    of.values.length > 0 ? (
      <Values values={of.values} />
    ) : (
      <p class="text quoted">{honest(of.text) || "(The page sent it by itself.)"}</p>
    );
  const fate = {
    in_doubt: "No clear answer came back, so it may or may not have gone through.",
    pending: "No answer has come back yet.",
  }[earlier.outcome];
  return (
    <>
      <p>
        On {localTime(earlier.at)} the task sent this to <b>{site}</b>.{" "}
        {fate ?? "The site answered, but the task has lost sight of what came of it."}
      </p>
      {contents(earlier)}
      {JSON.stringify(values) === JSON.stringify(earlier.values) && (values.length > 0 || text === earlier.text) ? (
        <p>It is about to send the same again. That has been held back.</p>
      ) : (
        <>
          <p>It is now about to send this, which has been held back:</p>
          {contents({ values, text })}
        </>
      )}
      <p class="notice warn">
        <b>What to check:</b> open {site} yourself, and look for the first one in its list, history or statement.
      </p>
      <details>
        <summary>Technical details</summary>
        <Values
          values={[
            { name: "Sent", value: `${earlier.action} (step ${earlier.step})` },
            { name: "Outcome", value: `${earlier.why ?? earlier.outcome} ${reason}` },
            { name: "Held", value: action },
          ]}
        />
      </details>
    </>
  );
}

function Choices({ item, onDecided }: { item: InboxItem; onDecided: (outcome: Outcome) => void }): JSX.Element {
  const { busy, error, run } = useAction();
  const [rejecting, setRejecting] = useState<boolean>();
  const rejectButton = useRef<HTMLButtonElement>(null);
  useEffect(() => void (rejecting === false && rejectButton.current?.focus()), [rejecting]);
  const decide = (decision: string, text?: string) =>
    run(async () => {
      await send(apiPath("tasks", item.task.id, "decisions"), { request: item.id, decision, text });
      onDecided({ decision, by: "you", text });
    });
  const choice = (decision: string, words: string, kind?: string) => (
    <button class={kind} aria-disabled={busy} onClick={() => decide(decision)}>
      {words}
    </button>
  );
  return (
    <>
      <Problem error={error} />
      {item.kind === "question" && (
        <TextForm label="Your answer" submit="Send answer" busy={busy} onSubmit={(text) => decide("answer", text)} />
      )}
      {item.kind === "repeat" && (
        <div class="buttons">
          {choice("arrived", "It is there: do not send", "primary")}
          {choice("resend", "It is not there: send it")}
          {choice("stop", "Stop the task", "danger")}
        </div>
      )}
      {item.kind === "approval" && !rejecting && (
        <div class="buttons">
          {choice("approve", "Approve", "primary")}
          <button ref={rejectButton} onClick={() => setRejecting(true)}>
            Reject…
          </button>
        </div>
      )}
      {rejecting && (
        <TextForm
          label="Why? The agent is told. (Optional)"
          submit="Reject"
          kind="danger"
          optional
          busy={busy}
          onSubmit={(text) => decide("reject", text)}
          onCancel={() => setRejecting(false)}
        />
      )}
    </>
  );
}

/** @param within where it is shown, which it then need not link to */
export function RequestCard({ item, within }: { item: InboxItem; within?: "task" | "takeover" }): JSX.Element {
  const { id, kind, task, summary, proposal, screenshot, askedAt, expiresAt } = item;
  const mayDecide = useMayDecide();
  const [own, setOwn] = useState<Outcome>();
  const said = useRef<HTMLParagraphElement>(null);
  useEffect(() => void (own && said.current?.focus({ preventScroll: true })), [own]);
  const outcome = own ?? item.outcome;
  // The buttons leave their room behind, so that the cards below stay where they are.
  const footer = useRef<HTMLElement>(null);
  if (outcome && footer.current) footer.current.style.minHeight = `${footer.current.getBoundingClientRect().height}px`;
  const [words, tone] = OUTCOMES[outcome?.decision ?? ""] ?? ["", "plain"];
  const picture = within === "takeover" ? undefined : screenshot;
  return (
    <article class={`card request${picture ? " pictured" : ""}`} aria-label={`${KINDS[kind][0]} ${id} for ${task.id}`}>
      <header class="pad">
        <div class="row">
          <Badge of={KINDS[kind]} />
          {askedAt && (
            <Link class="muted push" to={pathTo("tasks", task.id, "requests", id)}>
              Asked <When time={askedAt} />
            </Link>
          )}
        </div>
        <h2>{honest(titleOf(item))}</h2>
        {!within && (
          <p class="about">
            <Link to={pathTo("tasks", task.id)}>{task.id}</Link> <span class="muted">{honest(task.instruction)}</span>
          </p>
        )}
      </header>
      {picture && (
        <figure>
          <Shot
            src={picture}
            alt={proposal?.control ? `The page, with ${proposal.control} marked in red` : "The page"}
          />
        </figure>
      )}
      <div class="pad body">
        {kind === "approval" && <Approval item={item} />}
        {kind === "repeat" && (proposal ? <Repeat proposal={proposal} /> : <p class="text">{honest(summary)}</p>)}
        {kind === "question" && <p class="text quoted lead">{honest(summary)}</p>}
      </div>
      <footer class="pad" ref={footer}>
        {outcome ? (
          <p class={`notice ${tone} text`} role="status" tabIndex={-1} ref={said}>
            <b>{words}</b>
            {outcome.by && ` by ${outcome.by}`}
            {outcome.at && `, ${localTime(outcome.at)}`}
            {outcome.text ? `: ${honest(outcome.text)}` : "."}
          </p>
        ) : mayDecide ? (
          <Choices item={item} onDecided={setOwn} />
        ) : (
          <p class="muted">Only an approver can answer this.</p>
        )}
        {!outcome && (
          <p class="row small muted">
            {expiresAt && (
              <span>
                Expires <When time={expiresAt} />
              </span>
            )}
            {mayDecide && !within && (
              <Link class="push" to={pathTo("tasks", task.id, "live")}>
                Take over the browser
              </Link>
            )}
          </p>
        )}
      </footer>
    </article>
  );
}
