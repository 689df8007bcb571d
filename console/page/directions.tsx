import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Status } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayDecide } from "./api.js";
import { Problem, TextForm } from "./controls.js";
import { Link } from "./router.js";

type DirectionsProps = { status: Status; onChange: () => void };

/** Steers, pauses, resumes and cancels a task. What it says has a line of its own, so that the cards below stay put. */
export function Directions({ status, onChange }: DirectionsProps): JSX.Element | null {
  const { id, state, paused, steering, result } = status;
  const mayDecide = useMayDecide();
  const { busy, error, run } = useAction();
  const [open, setOpen] = useState<"steer" | "cancel">();
  const [last, setLast] = useState<"steer" | "pause" | "resume" | "cancel">();
  const tell = async (verb: NonNullable<typeof last>, body?: object) => {
    await send(apiPath("tasks", id, verb), body);
    setOpen(undefined);
    setLast(verb);
    onChange();
  };
  const direct = (verb: NonNullable<typeof last>) => run(() => tell(verb));
  const said =
    (last === "cancel" && "It ends after the action under way.") ||
    (paused && state === "running" && "It pauses before its next action.") ||
    (paused && (steering ? "It is paused, and has been steered." : "It is paused until it is resumed.")) ||
    (steering && "Steered: the agent has yet to read that.") ||
    (last === "steer" && "The agent reads that before its next action.");
  // The form outlasts the task, so that its text is not lost and its refusal can be read.
  if (open === "steer")
    return (
      <TextForm
        draft={`steer ${id}`}
        label="What should the agent know or do differently?"
        submit="Send"
        onSubmit={(text) => tell("steer", { text })}
        onCancel={() => setOpen(undefined)}
      />
    );
  if (result) return <Problem error={error} />;
  return (
    <div class="stack">
      {open === "cancel" ? (
        <div class="buttons notice bad">
          <span>Cancel this task? What it has sent is not undone.</span>
          <button class="danger" aria-disabled={busy} onClick={() => direct("cancel")}>
            Yes, cancel it
          </button>
          <button onClick={() => setOpen(undefined)}>Keep it</button>
        </div>
      ) : (
        mayDecide && (
          <div class="buttons">
            <button onClick={() => setOpen("steer")}>Steer…</button>
            <button aria-disabled={busy} onClick={() => direct(paused ? "resume" : "pause")}>
              {paused ? "Resume" : "Pause"}
            </button>
            {(state === "waiting" || state === "paused") && (
              <Link class="button" to={pathTo("tasks", id, "live")}>
                Take over
              </Link>
            )}
            <button class="danger" onClick={() => setOpen("cancel")}>
              Cancel…
            </button>
          </div>
        )
      )}
      <Problem error={error} />
      <div class="muted small one-line" role="status">
        {said}
      </div>
    </div>
  );
}
