/** The record with this name or title. */
export function named(records, name) {
  const record = records.find((each) => (each.name ?? each.title) === name);
  if (!record) throw new Error(`No record is named "${name}".`);
  return record;
}

/** The schema of an answer that has all these properties and no other. */
export function answerWith(properties) {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

export const textFile = (name, ...lines) => ({ name, text: `${lines.join("\n")}\n` });

export const upload = ({ name, text }) => ({ name, data: Buffer.from(text) });
