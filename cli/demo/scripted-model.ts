import type { ModelAdapter, ModelReply, ModelRequest, Turn } from "../../src/models/adapter.js";

type Move = [thought: string, ...calls: [name: string, input: object][]];

/**
 * Stands in for a model in the demo. It acts only on the page that it is shown, and it is careless in the way that
 * costs money: shown a filled payment form, it sends it, whatever it has been told is in doubt.
 */
export const scriptedModel: ModelAdapter = {
  provider: "demo",
  modelId: "scripted",
  contextWindowTokens: 200_000,
  async complete({ turns }: ModelRequest): Promise<ModelReply> {
    const [text, ...calls] = nextMove(shownIn(turns.at(-1)));
    return {
      text,
      calls: calls.map(([name, input], index) => ({ id: `call_${turns.length}_${index}`, name, input })),
      usage: { inputTokens: 0, outputTokens: 0 },
    };
  },
};

function shownIn(turn: Turn | undefined): string {
  return turn?.role === "user" ? [...turn.results.map(({ text }) => text), turn.text].join("\n") : "";
}

function nextMove(shown: string): Move {
  if (shown.includes("did not approve it"))
    return ["", ["finish", { status: "failure", result: "The payment was not approved, so it was not sent." }]];
  const ref = (control: string) => new RegExp(`- ${control}.*?\\[ref=(e\\d+)\\]`).exec(shown)?.[1];
  const click = (control: string): [string, object] => ["browser_click", { ref: ref(control) }];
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
      ...Object.entries(values).map(([control, value]): [string, object] => [
        "browser_fill",
        { ref: ref(control), value },
      ]),
    ];
  }
  const [, due, link] = /- row "(\S+) .*\| Approved .*\n\s*- link "Pay".*?\[ref=(e\d+)\]/.exec(shown) ?? [];
  if (link) return [`${due} is approved and not paid.`, ["browser_click", { ref: link }]];
  const paid = [...shown.matchAll(/- row "(\S+) .*\| Paid/g)].map(([, number]) => number);
  if (paid.length === 0)
    return ["", ["finish", { status: "failure", result: "This is not the page that the script expects." }]];
  return ["", ["finish", { status: "success", result: `Paid ${paid.join(", ")}. No other invoice is approved.` }]];
}
