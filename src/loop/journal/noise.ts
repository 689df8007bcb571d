// A site may refuse its own counts of clicks. Such a refusal says nothing of the press in whose time it falls.
import { carries, type PastWrite } from "./writes.js";

const REMEMBERED = 20;

export interface NoiseData {
  /** The endpoints that have refused a background write, each with its status. */
  refusing?: string[];
}

const refusalOf = ({ entry: { endpoint, status } }: PastWrite) => `${endpoint} ${status}`;

/** Whatever the request, these say that the user may not do it. */
const isAboutUser = ({ entry: { status } }: PastWrite) => status === 401 || status === 403;

/**
 * Excuses each refused request that holds no value and no chosen record, if its endpoint has refused a background write
 * in the same way. An endpoint that has been sent values is no mere counter.
 */
export function excuseNoise(data: NoiseData, all: readonly PastWrite[]): void {
  const refused = all.filter((past) => past.entry.refused && !past.entry.signIn && !isAboutUser(past));
  if (refused.length === 0) return;
  const ofBackground = refused.filter((past) => !carries(past)).map(refusalOf);
  data.refusing = [...new Set([...(data.refusing ?? []), ...ofBackground])].slice(-REMEMBERED);
  const isBare = ({ entry: { holds, forNewRecord, changes } }: PastWrite) => (!holds || forNewRecord) && !changes;
  const takingValues = new Set(all.filter((past) => !isBare(past)).map(({ entry }) => entry.endpoint));
  for (const past of refused.filter(isBare))
    if (data.refusing.includes(refusalOf(past)) && !takingValues.has(past.entry.endpoint)) past.entry.mended = true;
}
