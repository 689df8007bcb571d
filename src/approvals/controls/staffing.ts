import { UsageError } from "../../base/errors.js";
import { clip } from "../../base/text.js";
import { belongs, isStarter, quorumWords, type Controls } from "../../loop/policy/controls.js";
import type { Tokens } from "../../store/tokens.js";

/** @throws UsageError if the people who have tokens could never give an approval that the controls may ask for */
export async function checkStaffing(controls: Controls, tokens: Tokens, starter: string | undefined): Promise<void> {
  const quorums = controls.quorumsFor(undefined);
  const people = quorums.length > 0 ? await tokens.approvers() : [];
  for (const quorum of quorums) {
    const able = people.filter((person) => belongs(person, quorum) && !isStarter(person, { quorums, starter }));
    if (able.length >= quorum.approvers) continue;
    const names = clip(able.map(({ name }) => name).join(", "), 300);
    throw new UsageError(
      `An approval may need ${quorumWords([quorum])}${starter ? ` other than ${starter}, who starts the task` : ""}, ` +
        `but ${names ? `only ${names}` : "nobody"} could give one. ` +
        `Add a person with: perdure token create NAME --role approver${quorum.group ? ` --group ${JSON.stringify(quorum.group)}` : ""}`,
    );
  }
}
