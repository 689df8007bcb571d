// Given a PDF's bytes, this thread answers with the text of each page.
import { parentPort, workerData } from "node:worker_threads";
import { extractText, getDocumentProxy } from "unpdf";

const document = await getDocumentProxy(new Uint8Array(workerData as Uint8Array), { verbosity: 0 });
parentPort?.postMessage((await extractText(document)).text);
