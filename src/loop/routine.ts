/** A control, in terms that outlast its page. */
export interface Locator {
  role: string;
  name: string;
  /** The dialog, form or group that it is in, if that has a name. */
  within?: string;
  /** Texts of its row or card, which tell it from others of its name. In a table, each comes after its column's heading. */
  beside?: string[];
}

/** One step of a routine. In its texts, `{{name}}` stands for an input and `{{*}}` or `{{**}}` for whatever is there. */
export interface RoutineStep {
  /** The page that it is taken on. */
  page: string;
  /** The inputs that this page must show. */
  showing?: string[];
  /** Without its ref or point, and without a value that is left to the model. */
  action: { type: string; name?: string; text?: string; url?: string; files?: string[] };
  target?: Locator;
  /** It goes to its target by the focus, which must be there. */
  atFocus?: true;
  /** How its target must stand, where it turns that on or off. */
  wasChecked?: boolean;
  /** Why only the model can take it. */
  byModel?: string;
  /** How long its page and its target may take to come, if that is longer than usual. */
  patienceMs?: number;
  ledTo?: {
    page: string;
    /** As in `POST https://erp.example/pay`. */
    writes?: string[];
    /** Messages that the page then showed. */
    messages?: string[];
  };
}
