import { PDFDocument } from "pdf-lib";

/** A PDF with one page for each text. */
export async function pdfOf(...pages) {
  const document = await PDFDocument.create();
  for (const text of pages) document.addPage().drawText(text, { x: 50, y: 700, size: 12 });
  return Buffer.from(await document.save());
}
