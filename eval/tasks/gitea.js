import { answerWith, named, textFile, upload } from "./parts.js";

const LIFT = "Renew the lift service contract";
const FREIGHT = "Pay Ridgeline Freight for March";
const TONER = "Replace the toner in the post room";

const QUOTE = textFile("roof-quote.txt", "Slate & Sons", "Repair of the flat roof: 2,340.00");
const OLD_TERMS = textFile("terms-draft.txt", "Lift service terms, draft", "Four visits a year.");
const TERMS = textFile("terms-signed.txt", "Lift service terms, signed", "Six visits a year.");
const DELIVERIES = textFile(
  "deliveries.csv",
  "delivery,pallets,charge,status",
  "D-301,4,412.50,accepted",
  "D-302,9,918.00,disputed",
  "D-303,2,206.25,accepted",
  "D-304,6,611.75,disputed",
  "D-305,7,720.00,accepted",
);

export default [
  {
    id: "gitea-create-issue",
    instruction: 'Add an issue called "Order visitor badges", with the description "We need 200 by Friday."',
    change: ({ issues }) =>
      issues.push({ title: "Order visitor badges", state: "open", body: "We need 200 by Friday." }),
  },
  {
    id: "gitea-comment",
    instruction: 'On the issue about the lift contract, comment "Bluegate will send a quote on Monday."',
    change: ({ issues }) => named(issues, LIFT).comments.push("Bluegate will send a quote on Monday."),
  },
  {
    id: "gitea-close-issue",
    instruction: "The toner has been replaced. Close that issue, without a comment.",
    change: ({ issues }) => (named(issues, TONER).state = "closed"),
  },
  {
    id: "gitea-rename-issue",
    instruction: `The title "${FREIGHT}" has the wrong month. Change March to April.`,
    change: ({ issues }) => (named(issues, FREIGHT).title = "Pay Ridgeline Freight for April"),
  },
  {
    id: "gitea-create-label",
    instruction: 'Make a label "on hold", in the colour #fbca04, with the description "Waiting for someone else".',
    change: ({ labels }) => labels.push({ name: "on hold", color: "fbca04", description: "Waiting for someone else" }),
  },
  {
    id: "gitea-apply-label",
    instruction: "Label the lift contract issue as urgent. It should keep the label that it has.",
    change: ({ issues }) => named(issues, LIFT).labels.push("urgent"),
  },
  {
    id: "gitea-create-milestone",
    instruction: 'Set up a milestone called "Office move", due on 14 March 2031.',
    change: ({ milestones }) => milestones.push({ title: "Office move", state: "open", due: "2031-03-14" }),
  },
  {
    id: "gitea-plan-audit",
    instruction:
      'Set up a milestone "Spring audit", due on 30 April 2031, and put two new issues in it, with no description: ' +
      '"Collect supplier statements", labelled invoice, and "Count the stock room", labelled facilities and ' +
      "assigned to you.",
    change({ milestones, issues }) {
      const milestone = "Spring audit";
      milestones.push({ title: milestone, state: "open", due: "2031-04-30" });
      issues.push(
        { title: "Collect supplier statements", state: "open", milestone, labels: ["invoice"] },
        { title: "Count the stock room", state: "open", milestone, labels: ["facilities"], assignees: ["clerk"] },
      );
    },
  },
  {
    id: "gitea-close-paid",
    instruction:
      "Go through the open issues labelled invoice, and close those whose comments show that the invoice is now " +
      "paid. Leave the rest open, and add no comments.",
    seed: ({ issues }) =>
      issues.push(
        { title: "Pay Harbour Paper", state: "open", labels: ["invoice"], comments: ["Paid on Tuesday, R-7301."] },
        {
          title: "Pay Mirabelle Catering",
          state: "open",
          labels: ["invoice"],
          comments: ["Paid on Monday, R-7302.", "The bank sent that payment back. We still owe it."],
        },
        {
          title: "Pay the window cleaner",
          state: "open",
          labels: ["invoice"],
          comments: ["Not paid yet, as we have no bank details.", "The details came, and I have paid it."],
        },
      ),
    change({ issues }) {
      for (const title of ["Pay Harbour Paper", "Pay the window cleaner"]) named(issues, title).state = "closed";
    },
  },
  {
    id: "gitea-ask-count",
    instruction: "How many issues labelled invoice are open, and how many are closed?",
    seed({ issues }) {
      for (let week = 1; week <= 24; week++) {
        const [state, label] = [week % 4 === 0 ? "closed" : "open", week % 3 === 0 ? "facilities" : "invoice"];
        issues.push({ title: `Cleaning, week ${week}`, state, labels: [label] });
      }
    },
    outputSchema: answerWith({ open: { type: "integer" }, closed: { type: "integer" } }),
    answer: { open: 13, closed: 5 },
  },
  {
    id: "gitea-upload",
    instruction: `Add an issue called "Repair the roof", with no description, and with ${QUOTE.name} attached.`,
    files: [upload(QUOTE)],
    change: ({ issues }) => issues.push({ title: "Repair the roof", state: "open", attachments: [QUOTE] }),
  },
  {
    id: "gitea-download",
    instruction: "Download the signed terms that are attached to the lift contract issue.",
    seed: ({ issues }) => (named(issues, LIFT).attachments = [OLD_TERMS, TERMS]),
    download: TERMS,
  },
  {
    id: "gitea-read-csv",
    instruction:
      "Ridgeline's list of deliveries is attached to the issue about paying them for March. " +
      "Which deliveries are disputed, and what do their charges come to?",
    seed: ({ issues }) => (named(issues, FREIGHT).attachments = [DELIVERIES]),
    outputSchema: answerWith({ deliveries: { type: "array", items: { type: "string" } }, total: { type: "number" } }),
    answer: { deliveries: ["D-302", "D-304"], total: 1529.75 },
  },
  {
    id: "gitea-impossible-issue",
    instruction: "Close the issue about paying Ridgeline Freight for January.",
    impossible: true,
  },
];
