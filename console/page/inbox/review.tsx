import type { JSX } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../../src/base/text.js";
import type { Decision } from "../../../src/loop/requests.js";
import { shown, type ApiError } from "../api.js";
import { RequestCard } from "../request-card.js";
import type { BadgeWords } from "../words.js";
import { answer, keyOf, readRequest, type Card, type Cards } from "./cards.js";
import { outcomeWords, signsOf, useArming } from "./footer.js";

const WORDS = { approve: { verb: "Approve", done: "approved" }, reject: { verb: "Reject", done: "rejected" } };

/** Why a card gets no answer from the review, as things stand. `listed` is the card as the review shows it. */
function obstacleOf(listed: Card, now: Card): string | undefined {
  if (now.outcome) return `Left out. ${outcomeWords(now.outcome)[0]}`;
  const isNews = (sign: string) => !signsOf(listed).includes(sign);
  return signsOf(now).some(isNews) ? "Left out. Its task has just been paused or steered: see its card." : undefined;
}

function failureOf({ status, message }: ApiError): string {
  return status === 0 || status >= 500
    ? `It is not known whether this answer counted: see its card. ${message}`
    : `Refused. ${message}`;
}

interface ReviewProps {
  cards: Cards;
  chosen: string[];
  decision: Decision<"approval">;
  onClose: (wasSent: boolean) => void;
}

/** Shows the chosen approvals once more, and on one confirmation answers each by a call of its own. */
export function Review({ cards, chosen, decision, onClose }: ReviewProps): JSX.Element {
  // What is confirmed is what was listed, and it is confirmed by the person who opened the list.
  const [{ listed, name }] = useState({ listed: cards.all.filter((card) => chosen.includes(keyOf(card))), ...shown });
  const [stage, setStage] = useState<"reading" | "sending" | "sent">("reading");
  /** By a card's key: why it was not answered, or null if it was. */
  const [results, setResults] = useState<Record<string, string | null>>({});
  const [dialog, report] = [useRef<HTMLDialogElement>(null), useRef<HTMLDivElement>(null)];
  const [reason, id, { verb, done }] = [useRef<HTMLTextAreaElement>(null), useId(), WORDS[decision]];
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector("h2")?.focus();
  }, []);
  useEffect(() => void (stage !== "reading" && report.current?.focus()), [stage]);
  const obstacle = (card: Card) => obstacleOf(card, cards.find(keyOf(card)) ?? card);
  const explain = async (card: Card, error: ApiError) => {
    // The card's outcome says more plainly than the refusal who was first. Without it, the refusal will do.
    const now = error.status === 409 ? await readRequest(card.task.id, card.id).catch(() => undefined) : undefined;
    if (now) cards.take(now);
    return (now?.outcome && obstacle(card)) ?? failureOf(error);
  };
  const confirm = async () => {
    const text = reason.current?.value.trim() || undefined;
    setStage("sending");
    for (const card of listed) {
      const give = async () => (cards.close(card, await answer(card, { decision, text }, name)), null);
      const result = obstacle(card) ?? (await give().catch((error: ApiError) => explain(card, error)));
      setResults((last) => ({ ...last, [keyOf(card)]: result }));
    }
    setStage("sent");
  };
  const stateOf = (card: Card): BadgeWords => {
    const result = results[keyOf(card)];
    if (result === null)
      return outcomeWords({
        decision,
        by: "you",
        text: decision === "approve" ? cards.find(keyOf(card))?.outcome?.text : undefined,
      });
    const problem = result ?? obstacle(card);
    return problem ? [problem, "warn"] : [`To be ${done}.`, "plain"];
  };
  const due = listed.filter((card) => !obstacle(card)).length;
  const answered = Object.values(results).filter((result) => result === null).length;
  const arming = useArming(stage);
  return (
    <dialog
      class="review"
      ref={dialog}
      aria-labelledby={id}
      onCancel={(event) => stage === "sending" && event.preventDefault()}
      onClose={() => onClose(stage !== "reading")}
    >
      <div class="stack">
        <h2 id={id} tabIndex={-1}>
          {verb} {listed.length === 1 ? "this request" : `these ${listed.length} requests`}?
        </h2>
        {listed.map((card) => {
          const [words, tone] = stateOf(card);
          return (
            <RequestCard key={keyOf(card)} item={card} within="review">
              <footer class="pad">
                {signsOf(card).map((sign) => (
                  <p class="notice warn text">{sign}</p>
                ))}
                <p class={`${tone} small fate`}>{words}</p>
              </footer>
            </RequestCard>
          );
        })}
        {decision === "reject" && (
          <label class="stack tight">
            Why? Each agent is told. (Optional)
            <textarea ref={reason} rows={2} maxLength={4000} readOnly={stage !== "reading"} />
          </label>
        )}
        {stage === "reading" ? (
          <div class={`buttons ${arming}`}>
            <button
              class={decision === "approve" ? "primary" : "danger"}
              aria-disabled={due === 0}
              onClick={() => due > 0 && void confirm()}
            >
              {verb} {count(due, "request")}
            </button>
            <button onClick={() => dialog.current?.close()}>Back</button>
          </div>
        ) : (
          <div class={`stack card pad ${arming}`} ref={report} tabIndex={-1} role="group" aria-label="What was done">
            <b role="status">
              {stage === "sending" ? "Answering… " : ""}
              {answered} of {listed.length} {done}.
            </b>
            {stage === "sent" && (
              <>
                {listed.map((card) => {
                  const problem = results[keyOf(card)];
                  return (
                    problem && (
                      <p class="notice warn text">
                        <b>{card.task.id}:</b> {problem}
                      </p>
                    )
                  );
                })}
                <button onClick={() => dialog.current?.close()}>Close</button>
              </>
            )}
          </div>
        )}
      </div>
    </dialog>
  );
}
