/**
 * Raise this for a change after which a task's history no longer replays, and give `temporal/migration/` a reader for
 * the version before. Release 0.1 had version 1.
 */
export const LOOP_VERSION = 2;

/** The id of the patch marker with which a run says which version made it. Version 1 left none. */
export const markerOf = (version: number): string => `loop-${version}`;

export const versionIn = (markers: string[]): number =>
  Math.max(...markers.map((marker) => Number(/^loop-(\d+)$/.exec(marker)?.[1] ?? 1)), 1);
