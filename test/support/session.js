import { after } from "node:test";
import { CdpConnection, CDPTab, CustomAdapter, launchChrome, Session } from "perdure";
import { startModel } from "./model.js";
import { startSite } from "./site.js";

let launched;
after(async () => {
  const { connection, kill } = (await launched) ?? {};
  connection?.close();
  await kill?.();
});

/** A tab with cookies of its own, in one Chromium that a file's tests share. */
export async function openTab(t) {
  launched ??= launchChrome().then(async ({ wsUrl, kill }) => ({
    connection: await CdpConnection.connect(wsUrl),
    kill,
  }));
  const { connection } = await launched;
  const { browserContextId } = await connection.root.send("Target.createBrowserContext");
  t.after(() => connection.root.send("Target.disposeBrowserContext", { browserContextId }));
  const { targetId } = await connection.root.send("Target.createTarget", { url: "about:blank", browserContextId });
  return new CDPTab(await connection.attach(targetId));
}

export const adapterFor = (model, name = "scripted") => new CustomAdapter(name, model.baseURL);

/** A site, a scripted model and a session on them. `another` makes one more, in the same tab. */
export async function openSession(t, routes, brain, options = {}) {
  const [site, model, tab] = await Promise.all([
    startSite(t, typeof routes === "string" ? { "/": routes } : routes),
    startModel(t, brain),
    openTab(t),
  ]);
  const another = (own) => {
    const session = new Session({
      tab,
      adapter: adapterFor(model),
      ...(typeof own === "function" ? own({ site, model }) : own),
    });
    const run = (task) => session.run({ instruction: "Work", startUrl: site.url, ...task });
    return { session, run };
  };
  return { site, model, tab, another, ...another(options) };
}

/** All that the model has been told, the results of its calls included. */
export const told = ({ turns }) =>
  turns.flatMap(({ text, results }) => [...results.map((result) => result.text), text]).join("\n");

export async function eventsOf(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}
