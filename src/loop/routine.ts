/** Describes a control in a way that still holds when its page is loaded again. */
export interface Locator {
  role: string;
  name: string;
  /** The name of the dialog, form or group around the control. */
  within?: string;
  /** Texts of the control's row or card, which tell it from namesakes. In a table, each follows its column's heading. */
  beside?: string[];
}

/** One step of a routine. In its texts, `{{name}}` stands for an input and `{{*}}` or `{{**}}` for whatever is there. */
export interface RoutineStep {
  /** The page on which the step is taken. */
  page: string;
  /** The inputs that this page must show. */
  showing?: string[];
  /** The action without its ref or point, and without any value that is left to the model. */
  action: { type: string; name?: string; text?: string; url?: string; files?: string[] };
  target?: Locator;
  /** The action goes to the focus, which must be on the target. */
  atFocus?: true;
  /** For a checkbox or the like: its state before the step. */
  wasChecked?: boolean;
  /** The step repeats an earlier one of the same run on purpose. It was recorded after `send_again`. */
  again?: true;
  /** Why only the model can take the step. */
  byModel?: string;
  /** How long to wait for the page and the target, if that is longer than usual. */
  patienceMs?: number;
  ledTo?: {
    page: string;
    /** As in `POST https://erp.example/pay`. */
    writes?: string[];
    /** Messages that the page then showed. */
    messages?: string[];
  };
}
