/** Of the console. */
export const USUAL_PORT = 7373;
