// Release 0.1 wrote entries with no `format`, in which some facts were told only in words. These are its words, which
// must stay as they are here when today's messages change.
import type { CallResult } from "../loop/call-result.js";
import type { Briefing, Incident } from "../loop/steps.js";

export const ENTRY_FORMAT = 2;

const NOT_RUN = /^Not run(, because |: the browser was replaced |: a person stepped in )/;
const AT_APPROVAL = "This call stopped where it needed a person's approval.";
const INCIDENTS: Record<Incident, string> = {
  takeover: "A person took the browser over for a while",
  refused_approval: "a person did not approve it",
  no_progress: "Your last steps have led to nothing new.",
};

function migrateResult(result: CallResult): CallResult {
  const { ok, text } = result;
  if (!ok)
    return { ...result, stopped: text === AT_APPROVAL ? "at_approval" : NOT_RUN.test(text) ? "not_run" : undefined };
  const controls = text.match(/\b[a-z]+ "(?:[^"\\]|\\.)*"/g);
  return {
    ...result,
    control: controls?.[text.startsWith("Chose") ? 1 : 0],
    openedTab: /^Opened tab (t\d+)/.exec(text)?.[1],
  };
}

/** Gives a briefing of format 1 the fields that format 2 has. */
export function migrateBriefing<Entry extends Omit<Briefing, "transcript">>(entry: Entry): Entry {
  const { results, resumes, notes, writes } = entry;
  const told = [
    ...results.flatMap(({ ok, text }) => (ok ? [] : text)),
    ...notes,
    ...writes.map(({ why }) => why),
  ].join();
  return {
    ...entry,
    results: results.map(migrateResult),
    resumes: resumes && { ...resumes, results: resumes.results.map(migrateResult) },
    incidents: (Object.keys(INCIDENTS) as Incident[]).filter((incident) => told.includes(INCIDENTS[incident])),
  };
}
