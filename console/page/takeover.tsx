import type { ComponentChildren, JSX } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { Frame, Status } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { CallerContext, request, send, useAction, useMayDecide, usePolled, useRepeated } from "./api.js";
import { Empty, Heading, Problem } from "./controls.js";
import { TaskRequests } from "./inbox/task-requests.js";
import { InputQueue, type Said } from "./input-queue.js";
import { Link, navigate } from "./router.js";
import { Screen } from "./screen.js";
import { honest } from "./words.js";

const FRAME_MS = 250;

const QUIET: Said = { ok: true, text: "What you do here is real, and goes into the task's audit trail." };

/** The browser, what the last input did, and the task's requests. */
function AtBrowser({ status, said, queue }: { status: Status; said: Said; queue: InputQueue }): JSX.Element {
  const { id, pending } = status;
  const own = pending.find(({ inTakeover }) => inTakeover)?.id;
  const list = useRef<HTMLDivElement>(null);
  // What was said of a request holds only until that request has been answered.
  const [about] = useState(() => new WeakMap<Said, string>());
  if (own && !said.ok && !about.has(said)) about.set(said, own);
  const isAnswered = about.has(said) && !own;
  // Nothing more can be done in the browser until the request has its answer, so the request is brought into view.
  useEffect(() => {
    const cards = list.current;
    if (!own || !cards) return undefined;
    const reveal = () => {
      const card = [...cards.children].find((each) => each.ariaLabel?.endsWith(` ${own} for ${id}`));
      if (!(card instanceof HTMLElement)) return;
      observer.disconnect();
      card.tabIndex = -1;
      card.focus({ preventScroll: true });
      card.scrollIntoView({ block: "end" });
    };
    const observer = new MutationObserver(reveal);
    observer.observe(cards, { childList: true });
    reveal();
    return () => observer.disconnect();
  }, [own !== undefined, said]);
  const [words, style] = isAnswered
    ? ["The request has been answered. Go on in the browser, or hand it back.", "muted"]
    : said.waits
      ? ["That is held until the request below has been answered.", "notice info"]
      : [honest(said.text) || QUIET.text, said.ok ? "muted" : "notice bad"];
  return (
    <div class="stack">
      <Live id={id} queue={queue}>
        <p class={`said ${style}`} role="status">
          {words}
        </p>
      </Live>
      <div class="stack" ref={list}>
        <TaskRequests
          task={id}
          requests={pending.map((request) => request.id)}
          within="takeover"
          version={`${status.paused} ${status.steering}`}
        />
      </div>
    </div>
  );
}

function Live({ id, queue, children }: { id: string; queue: InputQueue; children: ComponentChildren }): JSX.Element {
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
  return (
    <Screen frame={frame} give={(input) => queue.add(frame.epoch, input)}>
      {children}
    </Screen>
  );
}

export function Takeover({ id }: { id: string }): JSX.Element {
  const { name } = useContext(CallerContext);
  const { data: status, error: unreachable, refresh } = usePolled<Status>(apiPath("tasks", id), 1000);
  const mayDecide = useMayDecide();
  const { busy, error, run } = useAction();
  const [said, setSaid] = useState(QUIET);
  const path = apiPath("tasks", id, "takeover");
  const [queue] = useState(() => new InputQueue(`${path}/input`, (news) => (setSaid(news), news.ok || refresh())));
  const handBack = () =>
    run(async () => {
      await queue.sending;
      await send(path, {}, "DELETE");
      if (status?.state === "paused") await send(apiPath("tasks", id, "resume"));
      navigate(pathTo("tasks", id));
    });
  const [mine, idle] = [status?.takenBy === name, status?.state === "waiting" || status?.state === "paused"];
  if (!mayDecide)
    return (
      <>
        <Heading title="Take over" />
        <Empty title="Only an approver can take over a browser">
          Ask an approver to do it. You can follow the steps of <Link to={pathTo("tasks", id)}>{id}</Link>.
        </Empty>
      </>
    );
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
      <Problem error={error} />
      <div class={status && "floating"}>
        <Problem error={unreachable} />
      </div>
      {mine && status && <AtBrowser status={status} said={said} queue={queue} />}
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
            type into a password field, or with “Hide what I type”, is kept secret.
          </p>
          <button class="primary" aria-disabled={busy} onClick={() => run(() => send(path).then(refresh))}>
            Take over
          </button>
        </div>
      )}
    </>
  );
}
