/** A path whose parts may be any text. */
export const pathTo = (...parts: string[]): string => `/${parts.map(encodeURIComponent).join("/")}`;

export const apiPath = (...parts: string[]): string => pathTo("api", ...parts);
