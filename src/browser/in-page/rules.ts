export interface PageRules {
  /** A control needs approval if its name contains any of these. */
  askBefore: string[];
  hasSecrets: boolean;
}

/** Overwritten by the caller on every call. */
export const rules: PageRules = { askBefore: [], hasSecrets: false };
