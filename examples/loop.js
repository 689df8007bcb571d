import { CdpConnection, CDPTab, CustomAdapter, launchChrome, PerceptionLoop, Session, StateStore } from "perdure";

// The usual loop, but it adds a note to each briefing, and ends once the site has accepted one write.
async function untilOneWrite({ steps, state, ...settings }) {
  const decide = (briefing, model) => steps.decide({ ...briefing, notes: [...briefing.notes, "Be brief."] }, model);
  const loop = new PerceptionLoop({ ...settings, state, steps: { ...steps, decide } });
  for (;;) {
    const ending = await loop.step();
    if (ending) return ending;
    const write = loop.journal.news().find(({ outcome, status }) => outcome === "answered" && status < 400);
    if (!write) continue;
    new StateStore(state).write({ sentAtStep: write.step });
    return { status: "success", result: `Sent ${write.method} ${write.url}.` };
  }
}

const chrome = await launchChrome();
const connection = await CdpConnection.connect(chrome.wsUrl);
const session = new Session({
  tab: new CDPTab(connection.mainSession()),
  adapter: new CustomAdapter(process.env.PERDURE_MODEL, process.env.PERDURE_BASE_URL),
  loop: untilOneWrite,
});
const { status, agentState } = await session.run({ instruction: "Pay A-1, for 100.", startUrl: process.env.ERP_URL });
console.log(status, agentState);
await chrome.kill();
