import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { proposalText } from "../approvals/proposal-text.js";
import { CdpError, PageError, unlessChanged } from "../browser/cdp/errors.js";
import type { Checkpoint } from "../browser/context/checkpoint.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import { Withdrawn } from "../browser/gate/gate.js";
import { shownAddress, shownBody } from "../browser/gate/request-fields.js";
import type { RequestIdentity } from "../browser/gate/request-identity.js";
import { mark } from "../browser/images/painting.js";
import type { Box } from "../browser/in-page/dom.js";
import type { Subject } from "../browser/in-page/subject.js";
import { inViewport, type Aimed } from "../browser/page/aiming.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import type { Proposed } from "../loop/journal/writes.js";
import type { NamedValue, Proposal } from "../loop/requests.js";
import type { Artifacts } from "../store/store.js";
import type { TaskFiles } from "../store/task-files.js";
import { within } from "../system/change-notifier.js";

/** Text that may be a clock or a countdown. It is left out of a grant only if it is seen to change. */
const CLOCK = /\b\d{1,3}:\d\d(:\d\d)?\b|\b\d+ ?(s|secs?|seconds?)\b/g;
const AGE = /\b(just now|(\d+|an?|a few) ?(s|m|h|d|sec|min|hr|second|minute|hour|day)s? ago)\b/gi;
const TICK_MS = 1100;
const PICTURE_WAIT_MS = 3000;

/** The part of a proposal that is read from the page. A grant binds it. */
type PageDetails = Pick<Proposal, "control" | "url" | "leadsTo" | "values" | "text" | "attachments">;

/** Leaves out ages such as "Saved 2 minutes ago", which would differ before anybody could answer. */
const bound = (scene: PageDetails): PageDetails => ({ ...scene, text: scene.text.replace(AGE, "") });

interface Picture {
  image?: Buffer;
  checkpoint?: Checkpoint;
  box?: Box;
}

export interface ProposalBuilderOptions {
  tabs: TabGroup;
  files: TaskFiles;
  artifacts: Artifacts;
  checkpoint(tab: CDPTab): Promise<Checkpoint>;
}

/** Builds what an approver is shown, and the digest that binds the approval to exactly that. */
export class ProposalBuilder {
  /** The page just before the last action. A page that has sent its form cannot be looked at. */
  private before: { scene: PageDetails; picture: Picture } | undefined;

  constructor(private readonly options: ProposalBuilderOptions) {}

  /** Call `confirm` after the approval. It aims again, and throws `Withdrawn` if the page has changed. */
  async forAction<S extends Subject>(
    aimed: Aimed<S>,
    words: string,
    reason: string,
  ): Promise<{ proposed: Proposed; confirm: () => Promise<Aimed<S>> }> {
    const { scene, box } = await this.steadyLook(aimed);
    const action = this.redact(`${words} ${scene.control ?? ""}`.trim());
    const proposed = await this.store(
      { reason, action, ...scene },
      await this.picture(box),
      this.digest([action, bound(scene)]),
    );
    const confirm = async () => {
      try {
        const now = await this.steadyLook((await aimed.again?.()) ?? aimed);
        if (JSON.stringify(bound(now.scene)) === JSON.stringify(bound(scene))) return now.aimed;
      } catch (error) {
        if (!(error instanceof PageError || error instanceof CdpError)) throw error;
      }
      throw new Withdrawn(
        "Not done: the page has changed since a person was shown it, and their approval is only for what they saw. " +
          "Look at what is different. If the task still calls for this, do it again, and they will be asked again.",
      );
    };
    return { proposed, confirm };
  }

  /** Records the page before an action, in case the action makes a request that needs approval. */
  async remember(aimed: Aimed): Promise<void> {
    const { scene, box } = await this.look(aimed);
    this.before = { scene, picture: await this.picture(box) };
  }

  async forRequest(identity: RequestIdentity): Promise<Proposed> {
    const { before } = this;
    const scene = before?.scene ?? (await this.look({ control: "", text: "" })).scene;
    const onPage = scene.values.map(({ value }) => value).filter(Boolean);
    const { fields, concealed } = await shownBody(identity, this.options.tabs.keyring, onPage);
    const request = {
      method: identity.method,
      url: this.redact(shownAddress(identity.url, onPage)),
      fields: fields ?? [{ name: "body", value: "(It is a stream, which cannot be shown.)" }],
    };
    const proposal = {
      reason: "A rule asks for approval of this request.",
      action: `Send ${request.method} ${request.url}${scene.control ? `, after ${scene.control}` : ""}`,
      ...scene,
      leadsTo: undefined,
      request,
    };
    // A body that cannot be read gets a random digest, so that no earlier approval covers it.
    const digest = this.digest(!fields ? randomUUID() : concealed.length > 0 ? [request, concealed] : request);
    const context = before && this.digest([scene.values, scene.attachments, bound(scene).text.replace(CLOCK, "")]);
    return { ...(await this.store(proposal, before?.picture ?? (await this.picture()), digest)), context };
  }

  private async steadyLook<S extends Subject>(
    aimed: Aimed<S>,
  ): Promise<{ aimed: Aimed<S>; scene: PageDetails; box?: Box }> {
    const first = await this.look(aimed);
    const clocks = first.scene.text.match(CLOCK);
    if (!clocks || !aimed.again) return { aimed, ...first };
    await sleep(TICK_MS);
    const again = await aimed.again();
    const { scene, box } = await this.look(again);
    const comparable = scene.text.match(CLOCK)?.length === clocks.length;
    const text = scene.text.replace(CLOCK, (clock) =>
      !comparable || clock === clocks.shift() ? clock : "(a running clock)",
    );
    return { aimed: again, scene: { ...scene, text }, box };
  }

  private async look({ frame, control, guarded, text }: Aimed): Promise<{ scene: PageDetails; box?: Box }> {
    const { tab } = await this.options.tabs.active();
    const seen = await frame?.call("formDetails");
    const address = (url: string) =>
      this.redact(/^https?:/.test(url) ? shownAddress(new URL(url)) + new URL(url).hash : url);
    const names = [...new Set([...(seen?.files ?? []), ...tab.attached])].sort();
    const scene: PageDetails = {
      control: this.redact(guarded ?? control) || undefined,
      url: address(seen?.url ?? tab.url()),
      leadsTo: seen?.leadsTo && `${seen.leadsTo.method} ${address(seen.leadsTo.url)}`,
      values: this.redactAll(seen?.values ?? []),
      text: this.redact(seen?.text ?? text),
      attachments: names.map((name) => {
        const { bytes = 0, sha256 = "" } = this.options.files.find(name) ?? {};
        return { name: this.redact(name), bytes, sha256 };
      }),
    };
    return { scene, box: frame && seen?.box && (await inViewport(frame, seen.box)) };
  }

  private async picture(box?: Box): Promise<Picture> {
    const { tab } = await this.options.tabs.active();
    if (tab.isBusy) return {};
    const taking = unlessChanged(Promise.all([tab.screenshot(), this.options.checkpoint(tab)]));
    const [screenshot, checkpoint] = (await within(PICTURE_WAIT_MS, taking)) ?? [];
    return { image: screenshot?.data, checkpoint, box };
  }

  private async store(proposal: Proposal, { image, checkpoint, box }: Picture, digest: string): Promise<Proposed> {
    const { artifacts, files } = this.options;
    const screenshot = image && (await artifacts.put(await mark(image, box)));
    const whole = { ...proposal, reason: this.redact(proposal.reason), screenshot };
    const [stored, saved, downloads] = await Promise.all([
      artifacts.putJson(whole),
      checkpoint && artifacts.putJson(checkpoint),
      files.save(),
    ]);
    return { digest, summary: proposalText(whole), stored, ...(saved && { saved: { checkpoint: saved, downloads } }) };
  }

  private digest(content: unknown): string {
    return this.options.artifacts.digest(JSON.stringify(content));
  }

  private redact(text: string): string {
    return this.options.tabs.keyring.redact(text);
  }

  private redactAll(values: NamedValue[]): NamedValue[] {
    const { redactor } = this.options.tabs.keyring;
    return values.map(({ name, value }) => ({ name: redactor.redact(name), value: redactor.redactValue(value) }));
  }
}
