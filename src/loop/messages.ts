/** What the loop itself tells the model. */
export const messages = {
  noCall: "Your reply had no tool call, so nothing happened. Call a tool, or call finish if the task is over.",
  skipped: "Not run, because an earlier call in this reply did not succeed.",
  afterFinish: "Not run, because the task had ended.",
  dropped: "Not run: the browser was replaced before this call. Decide again from the page as it is now.",
  interrupted: "The browser was lost during this step, so this call may or may not have taken effect.",
  granted:
    "A person allowed the write that was held back, but its browser had been closed meanwhile, so it was not sent. " +
    "Do that action again now.",
  toolHadArrived: "Not run: an earlier call of this tool was confirmed to have arrived, and this one would repeat it.",
  declined: (reason?: string) => `Not run: a person did not approve it.${reason ? ` ${reason}` : ""}`,
  stateSaved: "State saved.",
  folded: "Noted. This summary stays when older steps are dropped.",
  finished: "Task ended.",
  rejected: (reason: string) => `The task is not accepted as done: ${reason}`,
};
