import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { InboxItem } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayDecide } from "./api.js";
import { localTime, Problem, Shot, TextForm, When } from "./controls.js";
import { Badge } from "./parts.js";
import { Approval, Repeat } from "./request-body.js";
import { Link } from "./router.js";
import { honest, hostOf, type Tone } from "./words.js";
import { useServedAgents } from "./workers.js";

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

/** Whoever has answered would think that the thing is done. It is one line, in the room of the one that has gone. */
function WhetherServed({ task }: Pick<InboxItem, "task">): JSX.Element | null {
  if (useServedAgents(Infinity)?.includes(task.agent) !== false) return null;
  return (
    <p class="row small">
      <Link to={pathTo("tasks", task.id)}>It now waits for a worker: none is up.</Link>
    </p>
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
        {own && <WhetherServed task={task} />}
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
