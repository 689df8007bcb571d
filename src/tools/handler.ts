import type { Aimed } from "../browser/page/aiming.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import type { Subject } from "../browser/in-page/subject.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { BrowserAction } from "../loop/actions.js";
import type { TaskFiles } from "../store/task-files.js";

export interface Outcome {
  ok: boolean;
  text: string;
  images?: Buffer[];
  /** It failed because a ref names nothing any more. */
  stale?: true;
  /** A person approved it, as the model's provider had asked. */
  approved?: true;
  /** A rule or a hook did not let it run. */
  blocked?: true;
}

export interface InputKind {
  /** It only enters text. */
  typing?: boolean;
  /** It can have effects that the gate does not see, so it is itself journaled. */
  unseen?: boolean;
  /** What a person who must approve it is told, before the control's name. @default "Press" */
  words?: string;
}

/** What the handlers need of the task that holds the browser. */
export interface ActionHost {
  files: TaskFiles;
  /**
   * Gives input to the page, and waits for its effects. Writes that follow are journaled as being about `subject`;
   * with none, they stay with the action before. After a wait for approval, `input` is given a new aim.
   */
  perform: <S extends Subject>(
    subject: Aimed<S> | undefined,
    input: (at: Aimed<S>) => Promise<unknown>,
    kind?: InputKind,
  ) => Promise<void>;
  /** Waits for what the page has begun since then. */
  settle: (since: number) => Promise<void>;
  /** Why the browser could not connect to this URL, if that is known. */
  connectionFailure: (url: string) => string | undefined;
  replay: Handler<"replay">;
}

export interface ActionContext extends ActionHost {
  tab: CDPTab;
  tabs: TabGroup;
  /** For an action that is made of others. */
  execute: (action: BrowserAction) => Promise<Outcome>;
}

/** Carries out one type of action and says what happened. It throws a `PageError` for what the page would not do. */
export type Handler<Type extends BrowserAction["type"]> = (
  action: Extract<BrowserAction, { type: Type }>,
  context: ActionContext,
) => Promise<string | Outcome>;
