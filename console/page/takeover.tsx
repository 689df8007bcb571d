import type { JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Frame, Status } from "../api/schemas.js";
import type { PersonsInput } from "../api/takeover.js";
import { apiPath, pathTo } from "../paths.js";
import { CallerContext, request, send, useAction, usePolled, useRepeated, type ApiError } from "./api.js";
import { Empty, Heading, Problem } from "./controls.js";
import { OneRequest } from "./inbox.js";
import { Link, navigate } from "./router.js";
import { Screen } from "./screen.js";
import { honest } from "./words.js";

const FRAME_MS = 250;

/** Sends inputs one at a time and in order. If an input fails, the later inputs are dropped, since they relied on it. */
class InputQueue {
  private readonly waiting: { epoch: number; input: PersonsInput }[] = [];
  /** Resolves when the queue is empty. */
  sending: Promise<void> | undefined;

  constructor(
    private readonly path: string,
    private readonly report: (said: { ok: boolean; text: string }) => void,
  ) {}

  add(epoch: number, input: PersonsInput): void {
    const last = this.waiting.at(-1)?.input;
    if (last?.type === "type" && input.type === "type") last.text += input.text;
    else if (last?.type === "scroll" && input.type === "scroll" && last.direction === input.direction)
      last.amount = Math.min(20, last.amount + input.amount);
    else this.waiting.push({ epoch, input });
    this.sending ??= this.drain().finally(() => (this.sending = undefined));
  }

  private async drain(): Promise<void> {
    for (let next; (next = this.waiting.shift());) {
      const said = await send<{ ok: boolean; text: string }>(this.path, next).catch(({ message }: ApiError) => ({
        ok: false,
        text: message,
      }));
      if (!said.ok) this.waiting.length = 0;
      this.report(said);
    }
  }
}

function Live({ id, queue }: { id: string; queue: InputQueue }): JSX.Element {
  const [frame, setFrame] = useState<Frame>();
  const [seen] = useState({ tag: "" });
  const tick = async () => {
    const response = await request(apiPath("tasks", id, "takeover", "frame"), {
      headers: { "if-none-match": seen.tag },
    });
    if (response.status === 304) return;
    seen.tag = response.headers.get("etag") ?? "";
    setFrame((await response.json()) as Frame);
  };
  // There is no frame until the browser is up, and the page around this says so if the console is out of reach.
  useRepeated(() => tick().catch(() => undefined), FRAME_MS, []);
  if (!frame)
    return <Empty title="Opening the browser…">If the task had given it back, its page is being loaded again.</Empty>;
  return <Screen frame={frame} give={(input) => queue.add(frame.epoch, input)} />;
}

export function Takeover({ id }: { id: string }): JSX.Element {
  const { name } = useContext(CallerContext);
  const { data: status, error: unreachable, refresh } = usePolled<Status>(apiPath("tasks", id), 1000);
  const { busy, error, run } = useAction();
  const [said, setSaid] = useState({ ok: true, text: "" });
  const path = apiPath("tasks", id, "takeover");
  const [queue] = useState(() => new InputQueue(`${path}/input`, setSaid));
  const handBack = () =>
    run(async () => {
      await queue.sending;
      await send(path, {}, "DELETE");
      if (status?.state === "paused") await send(apiPath("tasks", id, "resume"));
      navigate(pathTo("tasks", id));
    });
  const [mine, idle] = [status?.takenBy === name, status?.state === "waiting" || status?.state === "paused"];
  return (
    <>
      <Heading title="Take over">
        {status?.takenBy && (
          <button class="primary push" aria-disabled={busy} onClick={handBack}>
            {status.state === "paused" ? "Hand back and resume" : "Hand back"}
          </button>
        )}
      </Heading>
      <p class="subheading">
        The browser of <Link to={pathTo("tasks", id)}>{id}</Link>
      </p>
      <Problem error={error ?? unreachable} />
      {mine && (
        <div class="stack">
          <Live id={id} queue={queue} />
          <p class={said.ok ? "muted" : "notice bad"} role="status">
            {honest(said.text) || "What you do here is real, and goes into the task's audit trail."}
          </p>
          {status?.pending.toReversed().map((each) => (
            <OneRequest key={each.id} task={id} request={each.id} within="takeover" />
          ))}
        </div>
      )}
      {status?.takenBy && !mine && (
        <Empty title={`${status.takenBy} is using the browser`}>Only one person can at a time.</Empty>
      )}
      {status && !status.takenBy && !idle && (
        <Empty title={status.result ? "The task has finished" : "The task is at work"}>
          Only a task that waits or is paused can be taken over.
        </Empty>
      )}
      {status && !status.takenBy && idle && (
        <div class="card empty">
          <h2>Use the task's browser yourself</h2>
          <p class="muted">
            For a CAPTCHA, a code by text message, or a look of your own. The task waits until you hand back. What you
            type into a password field is kept secret.
          </p>
          <button class="primary" aria-disabled={busy} onClick={() => run(() => send(path).then(refresh))}>
            Take over
          </button>
        </div>
      )}
    </>
  );
}
