import type { Ref } from "../loop/journal/identity.js";
import type { TabSummary } from "../models/adapter.js";

/** What the model is shown of the browser, as it is stored. */
export interface Observation {
  url: string;
  /** Things that happened by themselves, such as an alert or a new tab. */
  notes: string[];
  text: string;
  tabs: TabSummary[];
  screenshot: Ref | null;
  /** From the agent's knowledge of this site. */
  tips?: string[];
}
