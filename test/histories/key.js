/** The stored histories are encrypted with this, and hold nothing but test data. */
export const HISTORY_KEY = "5a".repeat(32);
