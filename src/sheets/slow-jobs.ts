// What a thread does for a large sheet.
export { formatSheet } from "./format-sheet.js";
export { parseSheet } from "./parse-sheet.js";
