// The end of a card: its buttons, or its outcome. Its height changes only when the person presses something in it.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { InboxItem } from "../../api/schemas.js";
import { apiPath, pathTo } from "../../paths.js";
import { send, useAction, useMayDecide } from "../api.js";
import { localTime, Problem, When } from "../controls.js";
import { Link } from "../router.js";
import { honest, type BadgeWords } from "../words.js";
import { useServedAgents } from "../workers.js";
import { answer, type Card, type Outcome } from "./cards.js";
import { CHOICES } from "./choices.js";

/** A tap that lands on a button this soon after it appeared was meant for whatever was there before. */
const ARMING_MS = 500;
const PAUSED = "The task is paused. It acts on an answer only once it is resumed.";

const OUTCOMES: Record<Outcome["decision"], BadgeWords> = {
  approve: ["Approved", "good"],
  reject: ["Rejected", "bad"],
  answer: ["Answered", "good"],
  arrived: ["Marked as already there", "good"],
  resend: ["Marked as not there", "good"],
  stop: ["The task was stopped", "bad"],
  expired: ["It expired with no answer", "plain"],
  receipt: ["Withdrawn, because its receipt turned up", "good"],
  closed: ["It is no longer open", "plain"],
};

export function outcomeWords({ decision, by, at, text }: Outcome): BadgeWords {
  const [words, tone] = OUTCOMES[decision];
  return [`${words}${by ? ` by ${by}` : ""}${at ? `, ${localTime(at)}` : ""}${text ? `: ${honest(text)}` : "."}`, tone];
}

/** The class that keeps a pointer off an element for a moment, from when it is first drawn and when `key` changes. */
export function useArming(key?: unknown): string {
  const [armed, setArmed] = useState<{ key: unknown }>();
  useEffect(() => {
    const timer = setTimeout(() => setArmed({ key }), ARMING_MS);
    return () => clearTimeout(timer);
  }, [key]);
  return armed && armed.key === key ? "" : "unarmed";
}

/** What a pause or a steering message means for the answer to this request. */
export function signsOf({ kind, task: { paused, steering } }: InboxItem): string[] {
  const steered =
    kind === "approval"
      ? "Approving sends nothing: the agent reads the message first, and asks again if it still wants to do this."
      : "The agent reads the message after this has been answered.";
  return [...(paused ? [PAUSED] : []), ...(steering ? [`The task was steered: “${honest(steering)}” ${steered}`] : [])];
}

/** Tells whoever has answered if the task will not act on the answer now. */
function Sequel({ kind, task }: InboxItem): JSX.Element | null {
  const isUnserved = useServedAgents(Infinity)?.includes(task.agent) === false;
  const words =
    (kind === "approval" && task.steering && "Nothing is sent yet: the task was steered.") ||
    (task.paused && "The task is paused, and waits to be resumed.") ||
    (isUnserved && "It now waits for a worker: none is up.");
  return words ? (
    <p class="small">
      <Link to={pathTo("tasks", task.id)}>{words}</Link>
    </p>
  ) : null;
}

function Answered({ item, outcome }: { item: InboxItem; outcome: Outcome }): JSX.Element {
  const [words, tone] = outcomeWords(outcome);
  return (
    <>
      <p class={`notice ${tone} text outcome`} role="status" tabIndex={0}>
        {words}
      </p>
      {outcome.own && <Sequel {...item} />}
    </>
  );
}

interface FooterProps {
  item: Card;
  onAnswered: (outcome: Outcome) => void;
  /** Whether the card is on the page of its task or of a takeover, which have their own controls for the task. */
  isInTask?: boolean;
  chooser?: ComponentChildren;
}

export function Footer({ item, onAnswered, isInTask, chooser }: FooterProps): JSX.Element {
  const { kind, task, outcome, expiresAt } = item;
  const [mayDecide, Choices, signs] = [useMayDecide(), CHOICES[kind], signsOf(item)];
  const { busy, error, run } = useAction();
  const footer = useRef<HTMLElement>(null);
  const focus = (selector: string) =>
    requestAnimationFrame(() => footer.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true }));
  const give = async (given: Parameters<typeof answer>[1]) => {
    onAnswered(await answer(item, given));
    focus(".outcome");
  };
  // A sign that comes later takes the place of the buttons until it has been read. So it needs no room, and is not missed.
  const [read, setRead] = useState(signs);
  const hasNews = signs.some((sign) => !read.includes(sign));
  const readNews = () => {
    setRead(signs);
    focus(".sign");
  };
  // This runs before the page changes, and so measures the footer as it was.
  const room = useRef<string>();
  if (!outcome && !hasNews) room.current = undefined;
  else if (footer.current && (room.current || !footer.current.classList.contains("past")))
    room.current ??= `${footer.current.getBoundingClientRect().height}px`;
  const classes = `pad answering ${outcome ? "past" : ""} ${useArming(outcome ? "past" : hasNews)}`;
  return (
    <footer class={classes} style={{ height: room.current }} ref={footer}>
      {outcome && <Answered item={item} outcome={outcome} />}
      {!outcome && hasNews && (
        <div class="row notice warn news" role="alert">
          <b>
            The task has been {[task.paused && "paused", task.steering && "steered"].filter(Boolean).join(" and ")}.
          </b>
          <button class="push" onClick={readNews}>
            Read more
          </button>
        </div>
      )}
      {!outcome && (
        <div class="stack" hidden={hasNews}>
          {read.map((sign) => (
            <p class="notice warn text sign" tabIndex={-1} role="status">
              <span class={signs.includes(sign) ? undefined : "lapsed"}>{sign}</span>
              {!signs.includes(sign) && (
                <span>{sign === PAUSED ? "The task has been resumed." : "The agent has read its messages."}</span>
              )}
            </p>
          ))}
          {mayDecide ? (
            <Choices
              item={item}
              busy={busy}
              chooser={chooser}
              decide={(decision, more) => run(() => give({ decision, ...more }))}
              write={(decision, text) => give({ decision, text })}
            />
          ) : (
            <p class="muted no-buttons">Only an approver can answer this.</p>
          )}
          <Problem error={error} />
          <p class="row small muted">
            {expiresAt && (
              <span class="expiry">
                Expires <When time={expiresAt} />
              </span>
            )}
            {mayDecide && !isInTask && task.paused && (
              <button class="push link" onClick={() => run(() => send(apiPath("tasks", task.id, "resume")))}>
                Resume the task
              </button>
            )}
            {mayDecide && !isInTask && !task.paused && (
              <Link class="push" to={pathTo("tasks", task.id, "live")}>
                Take over the browser
              </Link>
            )}
          </p>
        </div>
      )}
    </footer>
  );
}
