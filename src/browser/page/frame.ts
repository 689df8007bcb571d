import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { CdpError, DialogOpenError, PageError, StaleRefError } from "../cdp/errors.js";
import type { Answer, PageApi, PageHandles } from "../in-page/api.js";
import type { PageRules } from "../in-page/rules.js";
import { pageScript } from "./page-scripts.js";

/** Each round opens one more level of closed shadow roots. */
const PROBE_ROUNDS = 6;
const READERS = new Set<keyof PageApi>(["snapshot", "find", "readText", "hasElement", "drawnText", "locate"]);

export interface FrameHost {
  sender(session: CdpSession): CdpSession["send"];
  nextRef(): number;
  rules(): PageRules;
  foundPassword(value: string): void;
  refsAssigned(frame: Frame, from: number, to: number): void;
}

interface SerializedNode {
  value?: { backendNodeId?: number; mode?: string; shadowRoot?: SerializedNode | null };
}

/** A document and its same-origin frames, seen from an isolated world that the page's scripts cannot reach. */
export class Frame {
  /** The cross-origin child frames, by their element's ref. */
  readonly children = new Map<string, Frame>();
  /** The frame's document has been replaced. */
  gone = false;
  private readonly send: CdpSession["send"];
  private world: Promise<number> | undefined;

  constructor(
    private readonly host: FrameHost,
    readonly session: CdpSession,
    readonly id: string,
    /** The parent frame, and the ref of this frame's element in it. */
    readonly parent?: { frame: Frame; ref: string },
  ) {
    this.send = host.sender(session);
  }

  /** Calls that assign refs must not overlap in different frames, or both would assign the same refs. */
  async call<K extends keyof PageApi>(name: K, ...args: Parameters<PageApi[K]>): Promise<ReturnType<PageApi[K]>> {
    for (let round = 0; ; round++) {
      // JSON would turn an argument that is left out into null.
      const given = args.slice(0, args.findLastIndex((argument) => argument !== undefined) + 1);
      const values = [name, given, this.host.nextRef(), this.host.rules()].map((value) => ({ value }));
      const answer = (await this.invoke("run", values, { returnByValue: true })).value as Answer;
      this.host.refsAssigned(this, answer.firstRef, answer.nextRef);
      for (const password of answer.passwords) this.host.foundPassword(password);
      if (answer.refusal !== undefined) throw new (answer.stale ? StaleRefError : PageError)(answer.refusal);
      const again = answer.unprobed && READERS.has(name) && round < PROBE_ROUNDS && (await this.openClosedRoots());
      if (!again) return answer.value as ReturnType<PageApi[K]>;
    }
  }

  async wait<K extends "frameStill" | "drawn" | "nextFrame">(
    name: K,
    ...args: Parameters<PageHandles[K]>
  ): Promise<void> {
    const values = args.map((value) => ({ value }));
    await this.invoke(name, values, { awaitPromise: true, returnByValue: true });
  }

  /** Passes a node that the browser named to one of our functions. */
  async hand(name: "adoptRoot" | "chooseInput", backendNodeId: number): Promise<void> {
    const { object } = await this.send("DOM.resolveNode", { backendNodeId, executionContextId: await this.context() });
    await this.invoke(name, [{ objectId: object.objectId }], { returnByValue: true });
    await this.send("Runtime.releaseObject", { objectId: object.objectId ?? "" });
  }

  /** The id of the frame that an `iframe` element shows. */
  async contentOf(ref: string): Promise<string | undefined> {
    const { objectId = "" } = await this.invoke("elementOf", [{ value: ref }], {});
    const [{ node }] = await Promise.all([
      this.send("DOM.describeNode", { objectId }),
      this.send("Runtime.releaseObject", { objectId }),
    ]);
    return node.frameId;
  }

  /** Returns whether any closed shadow root was found. */
  private async openClosedRoots(): Promise<boolean> {
    const additionalParameters = { maxNodeDepth: 0, includeShadowTree: "none" };
    const serializationOptions = { serialization: "deep", maxDepth: 2, additionalParameters } as const;
    const { deepSerializedValue, objectId = "" } = await this.invoke("takeSuspects", [], { serializationOptions });
    const roots = (deepSerializedValue?.value as SerializedNode[]).map((node) => node.value?.shadowRoot?.value);
    const closed = roots.flatMap((root) => (root?.mode === "closed" ? (root.backendNodeId ?? []) : []));
    await Promise.all([
      this.send("Runtime.releaseObject", { objectId }),
      ...closed.map((id) => this.hand("adoptRoot", id)),
    ]);
    return closed.length > 0;
  }

  private async invoke(
    name: keyof PageHandles | "run",
    args: Protocol.Runtime.CallArgument[],
    how: Partial<Protocol.Runtime.CallFunctionOnRequest>,
  ): Promise<Protocol.Runtime.RemoteObject> {
    const world = this.context();
    try {
      const { result, exceptionDetails } = await this.send("Runtime.callFunctionOn", {
        functionDeclaration: `(...args) => perdure.${name}(...args)`,
        executionContextId: await world,
        arguments: args,
        ...how,
      });
      if (exceptionDetails) throw new CdpError(exceptionDetails.exception?.description ?? exceptionDetails.text);
      return result;
    } catch (error) {
      const transient = error instanceof CdpError || error instanceof DialogOpenError;
      if (transient && this.world === world) this.world = undefined;
      throw error;
    }
  }

  private context(): Promise<number> {
    // The id of a destroyed context may have been reused by now.
    if (this.gone) return Promise.reject(new CdpError("The page has been replaced."));
    return (this.world ??= this.createWorld());
  }

  private async createWorld(): Promise<number> {
    const { executionContextId } = await this.send("Page.createIsolatedWorld", {
      frameId: this.id,
      worldName: "perdure",
    });
    await this.send("Runtime.evaluate", { expression: pageScript("index"), contextId: executionContextId });
    return executionContextId;
  }
}
