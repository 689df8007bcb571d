import { aim, aimBlind, aimKeys, aimPage, aimThrough, scrollTo } from "./aim.js";
import {
  aimFiles,
  attachStaged,
  clearStaged,
  chooseInput,
  chooseInputOf,
  dropStaged,
  stageBytes,
  stageFile,
} from "./attach.js";
import { takeClickReport } from "./click-guard.js";
import { boxesOf, boxesThrough, drawnText } from "./drawn-text.js";
import { foreignFrames, hasElement, readText, stateOf, title } from "./facts.js";
import { beginFill, focusTaker, holdsOption, offerFocus, planFill, readBack } from "./fill.js";
import { find } from "./find.js";
import { guardControls, formDetails, unshownValues } from "./form-details.js";
import { liftGuard } from "./guarded.js";
import { adoptRoot, takeSuspects } from "./hosts.js";
import { describeTarget, locate } from "./locating.js";
import { nextPage } from "./next-page.js";
import { findOption, showsChoice, isListOpen, scrollOptions } from "./options.js";
import { outOfView, scrolledSoFar, watchScrolling } from "./out-of-view.js";
import { pageLines } from "./overview.js";
import { pageRecords } from "./page-records.js";
import { captureState, restoreFields, restoreScroll, restoreStorage } from "./page-state.js";
import { elementOf } from "./refs.js";
import { aimSecret, enterSecret, passwordSoFar } from "./secret-entry.js";
import { whatFollowed } from "./setting.js";
import { signInFields } from "./sign-in-fields.js";
import { features, markupDigest, mayAnswerUnseen, notices } from "./signs.js";
import { snapshot } from "./snapshot.js";
import { drawn, frameStill, nextFrame } from "./stillness.js";
import { holdTable, markNext, markTable, nextRef } from "./tables/finding.js";
import { scrollTable, textsNearTable, viewTable } from "./tables/view.js";
import { takeRefusedFields } from "./validation.js";
import { guardValues, liftValuesGuard } from "./values-guard.js";

/** The functions that take and return JSON. */
// prettier-ignore
export const api = {
  snapshot, find, readText, foreignFrames, hasElement, stateOf, title, outOfView,
  aim, aimBlind, aimKeys, aimPage, aimThrough, takeClickReport, scrollTo, watchScrolling, scrolledSoFar,
  planFill, offerFocus, focusTaker, beginFill, readBack, holdsOption,
  findOption, isListOpen, showsChoice, scrollOptions, takeRefusedFields,
  chooseInputOf, aimFiles, clearStaged, stageBytes, stageFile, attachStaged, dropStaged,
  captureState, restoreFields, restoreScroll, restoreStorage,
  formDetails, unshownValues, pageLines, guardControls, liftGuard, guardValues, liftValuesGuard,
  aimSecret, enterSecret, passwordSoFar, signInFields, drawnText, boxesOf, boxesThrough,
  describeTarget, locate, notices, markupDigest, mayAnswerUnseen, features, whatFollowed, pageRecords, nextPage,
  holdTable, markTable, markNext, nextRef, viewTable, scrollTable, textsNearTable,
};

/** The functions that take or return nodes or promises. */
export const handles = { elementOf, takeSuspects, adoptRoot, chooseInput, frameStill, drawn, nextFrame };

export type PageApi = typeof api;
export type PageHandles = typeof handles;

export interface Answer {
  value?: unknown;
  refusal?: string;
  stale?: boolean;
  /** The call met elements that may have closed shadow roots. */
  unprobed?: boolean;
  /** The values that the call found in password fields. */
  passwords: string[];
  /** The call assigned the refs from `firstRef` up to, but not including, `nextRef`. */
  firstRef: number;
  nextRef: number;
}
