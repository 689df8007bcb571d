import { z } from "zod";
import { clip } from "../base/text.js";
import { PageError, StaleRefError, unlessChanged } from "../browser/cdp/errors.js";
import type { Aimed } from "../browser/page/aiming.js";
import type { Frame } from "../browser/page/frame.js";
import type { StoredFile } from "../loop/task.js";
import type { TaskFiles } from "../store/task-files.js";
import { encodingArgument, textOfFile } from "./file-text.js";
import type { ActionContext, Handler } from "./handler.js";
import { clickOn } from "./mouse.js";
import { offsetArgument, pageOf, TEXT_PAGE } from "./page-content.js";
import { refArgument, tabTool, tool } from "./tool.js";

const CHUNK_BYTES = 3 * 2 ** 20;
const CHOOSER_WAIT_MS = 500;

type TypedFile = StoredFile & { type: string };

const fileName = z.string().min(1).max(1000);

export const browserUpload = tabTool({
  name: "browser_upload",
  description:
    "Attach one of the task's files, by its name. The ref is a file input, the button that opens a file chooser, " +
    "or a place to drop files. Leave it out if a chooser is open.",
  effect: "input",
  shape: () => ({ ref: refArgument.optional(), file: z.union([fileName, z.array(fileName).min(1).max(20)]) }),
  toAction: ({ ref, file }) => ({ type: "upload", ref, files: [file].flat() }),
});

export const upload: Handler<"upload"> = async ({ ref, files: names }, context) => {
  const { tab, perform } = context;
  const { default: mime } = await import("mime");
  const files = names
    .map((name) => fileNamed(name, context.files))
    .map((file) => ({ ...file, type: mime.getType(file.name) ?? "" }));
  const listed = files.map(({ name }) => name).join(", ");
  const since = performance.now();
  const frame = await chosenInput(ref, context);
  if (frame) {
    const look = async (): Promise<Aimed> => ({ ...(await frame.call("aimFiles", files)), frame, again: look });
    const subject = await look();
    await stage(files, frame, context);
    const attach = async () => {
      const replaced = await frame.call("attachStaged");
      tab.attached = tab.attached.filter((name) => !replaced.includes(name));
    };
    await perform(subject, attach, { enters: listed, words: `Attach ${listed} to` });
  } else if (!ref) {
    throw new PageError("No file chooser is open. Give the ref of the file input, or of the button that opens one.");
  } else {
    const { gate } = context.tabs;
    // A control whose click sent a write is not a drop zone, even if it accepts drags.
    const wrote = gate.openSince(since).length + gate.endedSince(since).length > 0;
    if (wrote || !(await drop(ref, files, context))) {
      throw new PageError(
        `${ref} was clicked, but it opens no file chooser and takes no dropped file. Nothing was attached.`,
      );
    }
  }
  tab.attached.push(...files.map(({ name }) => name));
  return frame
    ? `Attached ${listed}.`
    : `${ref} opened no chooser, so ${listed} was dropped on it. Check that the page took it.`;
};

async function drop(ref: string, files: TypedFile[], context: ActionContext): Promise<boolean> {
  const place = context.tab.frames.of(ref);
  let taken = false;
  try {
    await stage(files, place, context);
    const kind = { completes: true, enters: files.map(({ name }) => name).join(", ") };
    await context.perform(undefined, async () => (taken = await place.call("dropStaged", ref)), kind);
  } catch (error) {
    if (!(error instanceof StaleRefError)) throw error;
  }
  return taken;
}

/** The frame in which a file input has been chosen, if `ref` is one or leads to one. */
async function chosenInput(ref: string | undefined, context: ActionContext): Promise<Frame | undefined> {
  const { tab, tabs } = context;
  if (ref) {
    if (await tab.frames.of(ref).call("chooseInputOf", ref)) return tab.frames.of(ref);
    const { control, submitted } = await clickOn({ ref }, context, "open");
    if (submitted && !tab.chooser)
      throw new PageError(`${control} sends its form, which was stopped. Give the ref of the file input.`);
    await tabs.changes.until(() => tab.chooser !== undefined, CHOOSER_WAIT_MS);
  }
  if (!tab.chooser) return undefined;
  const { session, frameId, backendNodeId } = tab.chooser;
  if (!backendNodeId)
    throw new PageError("This page asks for a file on disk, not for its content, so none can be given.");
  const frame = tab.frames.visit(session, frameId);
  return unlessChanged(frame.hand("chooseInput", backendNodeId).then(() => frame));
}

async function stage(files: TypedFile[], frame: Frame, context: ActionContext): Promise<void> {
  await frame.call("clearStaged");
  for (const file of files) {
    const content = await context.files.content(file);
    for (let start = 0; start < content.length; start += CHUNK_BYTES) {
      await frame.call("stageBytes", content.toString("base64", start, start + CHUNK_BYTES));
    }
    await frame.call("stageFile", file.name, file.type);
  }
}

export const browserReadFile = tool({
  name: "browser_read_file",
  description: `Read a PDF, CSV or text file that the task was given or has downloaded, ${TEXT_PAGE} characters at a time.`,
  effect: "read",
  shape: () => ({ file: fileName, offset: offsetArgument, encoding: encodingArgument }),
  toAction: (input) => ({ type: "readFile", ...input }),
});

export const readFile: Handler<"readFile"> = async ({ file: name, offset, encoding }, { files, tabs }) => {
  const file = fileNamed(name, files);
  return pageOf(tabs.keyring.redact(await textOfFile(file, () => files.content(file), encoding)), offset);
};

export function fileNamed(name: string, files: TaskFiles): StoredFile {
  const file = files.find(name);
  if (file) return file;
  const names = files.all.map((each) => JSON.stringify(each.name)).join(", ");
  throw new PageError(
    `The task has no file ${JSON.stringify(clip(name, 200))}. It has ${clip(names, 2000) || "none"}.`,
  );
}
