// Stands in for a model in the demo and the tutorial. It acts only on its task and the page that it is shown. It is
// careless in the way that costs money: shown a filled payment form, it sends it, even if a payment is in doubt.
import { INSTRUCTION } from "./ledger.js";

type Call = [name: string, input: object];
type Move = [thought: string, ...calls: Call[]];

export interface ChatRequest {
  messages: { role: string; content: string | { text?: string }[] | null }[];
}

/** Answers a request in OpenAI's chat protocol. */
export function chatCompletion({ messages }: ChatRequest): object {
  const texts = messages.map(({ content }) =>
    Array.isArray(content) ? content.map(({ text }) => text).join("\n") : content,
  );
  const task = [...texts.join("\n").matchAll(/^Task:\n(.*)/gm)].at(-1)?.[1] ?? "";
  const shown = texts.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1).join("\n");
  const [content, ...calls] = nextMove(task, shown);
  const tool_calls = calls.map(([name, input], index) => ({
    id: `call_${messages.length}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  return { choices: [{ message: { role: "assistant", content, tool_calls } }] };
}

const finish = (status: "success" | "failure", result: string): Move => ["", ["finish", { status, result }]];

function nextMove(task: string, shown: string): Move {
  if (task.startsWith("Find out whether")) return finish("failure", "The scripted model does not look for receipts.");
  const wanted = /^Pay invoice (INV-\d+)\.?$/i.exec(task)?.[1]?.toUpperCase();
  if (!wanted && task !== INSTRUCTION)
    return finish("failure", 'The scripted model does not know this task. Give it one like "Pay invoice INV-2041."');
  if (shown.includes("did not approve it"))
    return finish("failure", "The payment was not approved, so it was not sent.");
  const ref = (control: string) => new RegExp(`- ${control}.*?\\[ref=(e\\d+)\\]`).exec(shown)?.[1];
  const click = (control: string): Call => ["browser_click", { ref: ref(control) }];
  const invoice = /heading "Pay (\S+)"/.exec(shown)?.[1];
  if (invoice && shown.includes("confirmed to have arrived"))
    return ["So it was paid. Back to the list.", click('link "Invoices"')];
  if (invoice && new RegExp(`textbox "Reference".*: ${invoice}`).test(shown)) {
    return [
      shown.includes("IN DOUBT") ? "The form is still here, so I will send it again." : "The form is right.",
      click('button "Send payment"'),
    ];
  }
  if (invoice) {
    const values = {
      'combobox "Pay from"': "Operating account",
      'textbox "Amount': /text: \$([\d,.]+)/.exec(shown)?.[1],
      'textbox "Reference"': invoice,
    };
    return [
      "",
      ...Object.entries(values).map(([control, value]): Call => ["browser_fill", { ref: ref(control), value }]),
    ];
  }
  if (!shown.includes('heading "Invoices"'))
    return finish("failure", "This is not the sample site's list of invoices.");
  const row = `- row "(${wanted ?? "\\S+"}) .*\\| `;
  const [, due, link] = new RegExp(`${row}Approved .*\\n\\s*- link "Pay".*?\\[ref=(e\\d+)\\]`).exec(shown) ?? [];
  if (link) return [`${due} is approved and not paid.`, ["browser_click", { ref: link }]];
  const paid = [...shown.matchAll(new RegExp(`${row}Paid`, "g"))].map(([, number]) => number);
  if (!wanted) return finish("success", `Paid ${paid.join(", ")}. No other invoice is approved.`);
  if (paid.length > 0) return finish("success", `${wanted} is paid.`);
  return finish("failure", `${wanted} is not an approved invoice, so it was not paid.`);
}
