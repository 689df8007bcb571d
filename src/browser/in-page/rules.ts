export interface PageRules {
  /** What the names of the controls that need approval contain. */
  askBefore: string[];
  hasSecrets: boolean;
}

/** They come from outside with every call. */
export const rules: PageRules = { askBefore: [], hasSecrets: false };
