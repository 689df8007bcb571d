// The models for the stages of examples/bills.config.js that are done in Gitea.
import { finish, navigate, refIn } from "../support/view.js";
import { heardOfArrival, saves } from "./models.js";

/** Signs in if the page asks for that, and otherwise does `work`. */
const signedIn = (work) => (view) => {
  if (view.shows("Username or Email"))
    return [
      view.fill("Username or Email", "clerk"),
      view.fill('textbox "Password"', "{{secret:TICKETS_PASSWORD}}"),
      view.click('button "Sign In"'),
    ];
  return view.shows('link "Sign In"') ? [view.click('link "Sign In"')] : work(view);
};

export const finder = () =>
  signedIn(({ page }) => {
    const rows = [...page.matchAll(/link "#(\d+)"/g)].map(([, Ticket]) => ({ Ticket }));
    return [finish(`Found ${rows.length}.`, { output: { rows } })];
  });

export const reader = () =>
  signedIn((view) => {
    const [, number, vendor, amount] = /Invoice (\S+) from (.+), total ([\d.]+)/.exec(view.message) ?? [];
    if (number) return [finish(`Read ${number}.`, { output: { number, vendor, amount } })];
    const [, file] = /files: "(.+?)"/.exec(view.page) ?? [];
    return file ? [["browser_read_file", { file }]] : [view.click(".pdf")];
  });

export function closer(comment) {
  let hasArrived = false;
  return signedIn((view) => {
    hasArrived ||= heardOfArrival(view);
    if (view.shows("Reopen Issue") || view.shows("closed this issue")) return [finish("Closed.")];
    if (hasArrived) return [navigate("reload")];
    if (!view.shows(`]: ${comment}`)) return [view.fill('textbox "Leave a comment"', comment)];
    const found = view.shows("Close with Comment") ? view.page : view.results.at(-1)?.text;
    if (!found?.includes("Close with Comment")) return [["browser_find", { query: "Close with Comment" }]];
    return [saves(["browser_click", { ref: refIn(found, "Close with Comment") }])];
  });
}
