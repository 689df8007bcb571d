/** The console's default port. */
export const USUAL_PORT = 7373;
