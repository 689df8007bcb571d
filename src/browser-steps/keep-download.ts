import type { Download } from "../browser/context/downloads/downloads.js";
import type { Keyring } from "../browser/secrets/keyring.js";
import { scrubFile } from "../browser/secrets/scrubbing.js";
import type { TaskFiles } from "../store/task-files.js";

/** Stores a download with the task's secrets taken out, and returns a note for the model. */
export async function keepDownload(
  { name: given, content, charset }: Download,
  files: TaskFiles,
  keyring: Keyring,
): Promise<string> {
  if (!keyring.hidesAnything) return files.keep(given, content, charset);
  const [name, scrubbed] = [keyring.redact(given), scrubFile(content, keyring.redactor)];
  if (!scrubbed)
    return `The file ${JSON.stringify(name)} was not kept: it holds a secret that cannot be taken out of it.`;
  const report = await files.keep(name, scrubbed, charset);
  return scrubbed === content ? report : `${report} A secret in it was replaced by its name.`;
}
