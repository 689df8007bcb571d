/** What the loop itself tells the model. */
export const messages = {
  noCall: "Your reply had no tool call, so nothing happened. Call a tool, or call finish if the task is over.",
  skipped: "Not run, because an earlier call in this reply did not succeed.",
  afterFinish: "Not run, because the task had ended.",
  dropped: "Not run: the browser was replaced before this call. Decide again from the page as it is now.",
  interrupted: "The browser was lost during this step, so this call may or may not have taken effect.",
  copyInterrupted:
    "The browser was lost during this step. The rows that were copied are kept. Call browser_extract again with the " +
    "same name, and it goes on.",
  granted:
    "The write that was held back is now allowed, but it could not be kept waiting, so it was not sent. " +
    "Do that action again now.",
  arrivedLate: (earlier: string, held: string, step: number) =>
    `${earlier} is confirmed to have arrived. The ${held} that you tried in step ${step} was not sent. If that was a ` +
    "different one that the task also needs, call send_again with your reason, and then do the action again.",
  mayRepeat: (control: string) => `Allowed once. Now use ${control} again, with the same values.`,
  mayRepeatCopies: "Allowed. The page may send those requests again. Reload it, or do again what needed them.",
  nothingToRepeat: "Nothing has been refused as a repeat since you last called this, so there is nothing to allow.",
  tooManyDoubts: "More writes are in doubt than one task can keep track of. Check on the site which of them arrived.",
  notApproved: (reason?: string) => `a person did not approve it${reason ? `. ${reason.replace(/\.$/, "")}` : ""}`,
  stoppedAtApproval: "This call stopped where it needed a person's approval.",
  approvedLate: (what: string) =>
    `A person approved ${what}, but it could not be kept waiting, so it was not done. Put back any value or ` +
    "attachment that is missing, then do it again. If all is as it was, nobody is asked a second time.",
  approvedButSteered: "it was approved, but a person has stepped in since. If the task still calls for it, do it again",
  differsFromApproved: "This is not the same as what was approved before, so it needs an approval of its own.",
  secondSending: "This would be sent a second time. The first sending was judged not to have taken effect.",
  rejectedBefore: (by: string, reason: string) => `${by} has already rejected this${reason ? `: ${reason}` : "."}`,
  toolMayRepeat: "An earlier call of this tool may have gone through. If you approve, that is settled before it runs.",
  steppedIn: "Not run: a person stepped in first. Decide again.",
  takenOver:
    "A person took the browser over for a while, and has handed it back. Look at what they did before you go on.",
  sentByHand: "They used the browser themselves and sent something, perhaps this very thing. Look before you act",
  forOwnInput: "This is for what a person has just done in the browser, and not for the agent.",
  droppedForTakeover: "a person took the browser over",
  beforeAnswer: "Not run, because you had not read the answer yet.",
  answered: (text: string) => `The person answered: ${text}`,
  unanswered: "Nobody answered. Go on without the answer if that is safe, or finish with failure.",
  stateSaved: "State saved.",
  folded: "Noted. This summary stays when older steps are dropped.",
  finished: "Task ended.",
  followedUp: "That part is done, and the person has more for you. When you finish again, give the result of it all.",
  delegated: "A helper has taken this over.",
  afterDelegate: "Not run, because you had not read the helper's report yet.",
  tooDeep: "Not run: no more helpers may be started from here. Do it yourself.",
  noStepsToDelegate: "Not run: too few steps are left for a helper. Do it yourself.",
  helperInterrupted: "It was stopped, since the person who gave the task has said something. Look at how far it came.",
  helperOutOfSteps: "It ran out of steps. Look at how far it came.",
  unplanned: (problem: string) => `No plan could be made, so the task goes on without one. ${problem}`,
  nudges: {
    5: "Your last steps have led to nothing new. Unless you are waiting for the site, try another way.",
    8: "You are going round in circles. Do not do the same again: use another control, the keyboard or another page.",
    12: "You are still getting nowhere. Try something quite different now, or call finish with failure and say why.",
  },
  stuck: "The model went on doing what changed nothing, in spite of three warnings.",
  rejected: (reason: string) => `The task is not accepted as done: ${reason}`,
};

/** The result of a call that was passed over through no fault of the model. */
export const notRun = (text: string) => ({ ok: false, text, stopped: "not_run" }) as const;
