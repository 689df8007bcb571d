import { render, type JSX } from "preact";
import { useState } from "preact/hooks";
import type { Caller } from "../api/schemas.js";
import { CallerContext, get, useRepeated } from "./api.js";
import { Batch } from "./batch.js";
import { Batches } from "./batches.js";
import { Empty, Heading } from "./controls.js";
import { Doubts } from "./doubts.js";
import { Inbox } from "./inbox/inbox.js";
import { RequestPage } from "./inbox/task-requests.js";
import { FurtherFile, NewBatch } from "./forms/batch-form.js";
import { EditSchedule, NewSchedule } from "./forms/schedule-form.js";
import { NewTask } from "./forms/new-task.js";
import { PausedLogins } from "./limits.js";
import { Link, useAddress, visitId } from "./router.js";
import { Schedules } from "./schedules.js";
import { useSession } from "./session.js";
import { SignIn } from "./sign-in.js";
import { Sites } from "./sites.js";
import { Takeover } from "./takeover.js";
import { Task } from "./task.js";
import { Tasks } from "./tasks.js";
import { NoWorker, Workers } from "./workers.js";

/** The sections after the inbox, by their paths. */
const SECTIONS = {
  doubts: "Doubts",
  tasks: "Tasks",
  batches: "Batches",
  schedules: "Schedules",
  sites: "Sites",
  workers: "Workers",
};

function partsOf({ pathname }: URL): string[] {
  try {
    return pathname.split("/").slice(1).map(decodeURIComponent);
  } catch {
    // A stray percent sign names no page.
    return ["?"];
  }
}

function Page({ address, onCount }: { address: URL; onCount: (count: number) => void }): JSX.Element {
  const [section, id, part, request] = partsOf(address);
  if (section === "") return <Inbox key={visitId()} address={address} onCount={onCount} />;
  if (section === "new") return id === "batch" ? <NewBatch /> : id === "schedule" ? <NewSchedule /> : <NewTask />;
  if (section === "batches" && id && part === "file") return <FurtherFile key={id} name={id} />;
  if (section === "schedules" && id) return <EditSchedule key={id} name={id} />;
  if (section === "batches") return id ? <Batch key={id} name={id} address={address} /> : <Batches address={address} />;
  if (section === "schedules") return <Schedules />;
  if (section === "doubts") return <Doubts address={address} />;
  if (section === "sites") return <Sites />;
  if (section === "workers") return <Workers />;
  if (section === "tasks" && !id) return <Tasks address={address} />;
  if (id && !part) return <Task key={id} id={id} />;
  if (id && part === "live") return <Takeover key={id} id={id} />;
  if (id && part === "requests" && request) return <RequestPage key={`${request} ${id}`} task={id} request={request} />;
  return (
    <>
      <Heading title="Not found" />
      <Empty title="There is no such page">Check that the link is whole.</Empty>
    </>
  );
}

function Frame({ caller, onSignOut }: { caller: Caller; onSignOut: () => void }): JSX.Element {
  const address = useAddress();
  const [first, second] = partsOf(address);
  const section = first === "new" ? ({ batch: "batches", schedule: "schedules" }[second ?? ""] ?? "tasks") : first;
  const [waiting, setWaiting] = useState(0);
  // The inbox counts for itself.
  const countWaiting = async () => section !== "" && setWaiting((await get("/api/requests?limit=1")).total);
  useRepeated(async () => void (await countWaiting().catch(() => undefined)), 10_000, [section === ""]);
  const current = (name: string) => (name === section ? "page" : undefined);
  return (
    <CallerContext.Provider value={caller}>
      <header class="top-bar">
        <span class="brand">
          <img src="/icon.svg" alt="" width={26} height={26} /> Perdure
        </span>
        <nav aria-label="Sections">
          <Link to="/" aria-current={current("")}>
            Inbox{" "}
            <span class="count-room">{waiting > 0 && <span class="count">{waiting > 99 ? "99+" : waiting}</span>}</span>
          </Link>
          {Object.entries(SECTIONS).map(([name, title]) => (
            <Link to={`/${name}`} aria-current={current(name)}>
              {title}
            </Link>
          ))}
        </nav>
        <span class="row who small">
          <span class="muted">{caller.name === caller.role ? caller.name : `${caller.name}, ${caller.role}`}</span>
          <button class="quiet" onClick={onSignOut}>
            Sign out
          </button>
        </span>
      </header>
      <main>
        <Page address={address} onCount={setWaiting} />
        <PausedLogins />
        {section !== "workers" && <NoWorker />}
      </main>
    </CallerContext.Provider>
  );
}

function App(): JSX.Element | null {
  const { caller, problem, notice, enter, signOut, dismiss } = useSession();
  if (caller === undefined) return null;
  if (caller === null) return <SignIn problem={problem} onSignedIn={enter} />;
  return (
    <>
      <Frame caller={caller} onSignOut={signOut} />
      {notice && (
        <div class="floating high row notice warn" role="alert">
          <span>{notice}</span>
          <button class="push" onClick={dismiss}>
            OK
          </button>
        </div>
      )}
    </>
  );
}

render(<App />, document.body);
