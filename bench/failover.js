// From `kill -9` of the worker that holds a half-filled form behind a login, to the model's first look at that form in
// a second worker that was already running. All settings are the defaults.
import { makeHome } from "../test/support/home.js";
import { startModel } from "../test/support/model.js";
import { PAY_FORM, redirect, startSite } from "../test/support/site.js";
import { finish, press } from "../test/support/view.js";
import { latch, never } from "../test/support/waiting.js";

const TRIALS = 10;

export default async function failover(scope) {
  let trial;
  const kill = () => {
    trial.killedAt ??= performance.now();
    trial.victim.kill("SIGKILL");
    return never();
  };
  const site = await startSite(scope, {
    "/": ({ headers }, response) =>
      headers.cookie ? `${PAY_FORM}<a href="/slow">Help</a>` : redirect(response, "/login"),
    "/login": '<form method="post"><input name="user"><input type="password"><button>Sign in</button></form>',
    "POST /login": (_, response) => redirect(response.setHeader("set-cookie", "session=ok; HttpOnly"), "/"),
    "/slow": kill,
  });
  const model = await startModel(scope, async (view) => {
    if (view.shows("Sign in")) return [view.fill('"user"', "ann"), press("Enter")];
    if (!view.shows("]: A-1")) return [view.fill('"Invoice"', "A-1")];
    if (view.shows("browser was lost")) return [finish(String((performance.now() - trial.killedAt) / 1000))];
    if (trial.killedAt) return [press("Tab")];
    trial.filled.open();
    await trial.spare.opened;
    return trial.duringAction ? [view.click("Help")] : kill();
  });
  const home = makeHome(scope);
  const client = await home.client();
  const seconds = [];
  let victim = await home.worker(model.agent);
  for (let index = 0; index < TRIALS; index++) {
    trial = { victim, duringAction: index % 2 === 0, filled: latch(), spare: latch() };
    const { id } = await client.start({ instruction: "Pay A-1", startUrl: site.url });
    await trial.filled.opened;
    victim = await home.worker(model.agent);
    trial.spare.open();
    seconds.push(Number((await client.result(id)).result));
  }
  seconds.sort((a, b) => a - b);
  return [
    {
      what: `seconds from the kill to the next step, median of ${TRIALS}`,
      value: (seconds[TRIALS / 2 - 1] + seconds[TRIALS / 2]) / 2,
    },
    { what: "the slowest", value: seconds.at(-1), limit: 10 },
  ];
}
