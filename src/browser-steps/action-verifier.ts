import { unlessChanged } from "../browser/cdp/errors.js";
import { aimKeys } from "../browser/page/aiming.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import type { BrowserAction, Point } from "../loop/actions.js";
import { type Outcome, type ActionCheck } from "../tools/handler.js";

const TAKES_NO_TEXT = /^(button|link|checkbox|radio|switch|tab|menuitem\w*)$/;

export const verifyAction: ActionCheck = (action, { tab, tabs, files, byPerson }, next) => {
  if (byPerson) return next();
  const { gate } = tabs;
  const since = performance.now();
  const outside = () =>
    [tabs.list().length, files.all.length, gate.openSince(since).length, gate.endedSince(since).length].join();
  const before = outside();
  return new ActionVerifier().verify(action, tab, next, () => outside() !== before);
};

/**
 * Checks, with no model, that a click landed on something, that text goes to a field, and that an address reached its host.
 * @experimental
 */
export class ActionVerifier {
  /**
   * Runs the action, and adds what the check found to its outcome.
   * @param changedOutside whether anything has happened outside the page since the action began, such as a write
   */
  async verify(
    action: BrowserAction,
    tab: CDPTab,
    run: () => Promise<Outcome>,
    changedOutside = () => false,
  ): Promise<Outcome> {
    if (action.type === "goto") return this.arrival(action.url, tab, await run());
    if (action.type === "type" && action.ref === undefined && /^[^\r\n\t]{2}/.test(action.text)) {
      const { control, role = "" } = (await unlessChanged(aimKeys(tab.frames, false))) ?? {};
      // A space in the text would press the control.
      if (TAKES_NO_TEXT.test(role))
        return { ok: false, text: `Nothing was typed: the focus is on ${control}. Click a field first.` };
    }
    if (action.type !== "click" && action.type !== "doubleClick") return run();
    const { ref, x = tab.mouse.position.x, y = tab.mouse.position.y } = { ref: undefined, ...action };
    return this.landing(ref ?? { x, y }, tab, run, changedOutside);
  }

  private async landing(
    target: string | Point,
    tab: CDPTab,
    run: () => Promise<Outcome>,
    changedOutside: () => boolean,
  ): Promise<Outcome> {
    const frame = tab.frames.of(typeof target === "string" ? target : undefined);
    const state = () => unlessChanged(frame.call("markupDigest")).then((digest) => digest && `${digest} ${tab.url()}`);
    const answers = typeof target === "string" || (await unlessChanged(frame.call("mayAnswerUnseen", target)));
    const before = await state();
    const outcome = await run();
    if (!outcome.ok || !before || tab.dialog || tab.chooser || changedOutside() || (await state()) !== before)
      return outcome;
    // A control may have done its work out of sight, and must not seem to need another click.
    if (answers !== false) return { ...outcome, text: `${outcome.text} The page shows no change.` };
    return { ok: false, text: "The click missed: there is no control at that point, and nothing changed. Aim again." };
  }

  private arrival(asked: string, tab: CDPTab, outcome: Outcome): Outcome {
    const hostOf = (url: string) =>
      URL.parse(/^[\w-]+(\.[\w-]+)+/.test(url) ? `https://${url}` : url)?.hostname.replace(/^www\./, "");
    const [wanted, reached = ""] = [hostOf(asked), hostOf(tab.url())];
    if (!outcome.ok || !wanted || tab.dialog || !reached || `.${reached}`.endsWith(`.${wanted}`)) return outcome;
    return { ok: false, text: `That led to ${reached}, and not to ${wanted}. Look at the page before you go on.` };
  }
}
