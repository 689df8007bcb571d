import { extractText, getDocumentProxy } from "unpdf";

/** The text of each page. It runs in a thread, since a PDF can be slow or huge to parse. */
export async function pdfPages(content: Uint8Array): Promise<string[]> {
  return (await extractText(await getDocumentProxy(new Uint8Array(content), { verbosity: 0 }))).text;
}
