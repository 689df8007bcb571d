import { Kind, OperationTypeNode } from "graphql/language/index.js";
import { graphqlOperations, membersOf, parsedJson } from "../request-operations.js";
import { DONE, UNKNOWN, type Part, type Rpc } from "./parts.js";
import { reasonInJson } from "./reasons.js";

/** The codes that servers give an exception which no resolver meant to throw. */
const INTERNAL_ERRORS = new Set<unknown>(["INTERNAL_SERVER_ERROR", "INTERNAL_ERROR"]);

/** The keys of an operation's mutations in the answer. `unnamed`: a stored query or a fragment hides them. */
type Mutations = string[] | "unnamed";

/** GraphQL, single or in a batch. */
export function graphql(request: unknown): Rpc | undefined {
  const operations = [request].flat().map(mutationsOf);
  if (operations.length === 0 || !operations.every((each) => each !== undefined)) return undefined;
  return {
    partsOf(body) {
      const json = parsedJson(body);
      // One answer to a whole batch speaks of no mutation in particular.
      if (!Array.isArray(json)) return partsOf(operations.length === 1 ? (operations[0] ?? []) : "unnamed", json);
      if (json.length !== operations.length) return json.some(hasErrors) ? [UNKNOWN] : [];
      return operations.flatMap((mutations, index) => {
        const parts = partsOf(mutations, json[index]);
        return parts.length === 0 && mutations.length > 0 && json.some(hasErrors) ? UNKNOWN : parts;
      });
    },
  };
}

function mutationsOf(call: unknown): Mutations | undefined {
  const { query, operationName, extensions } = membersOf(call);
  if (typeof query !== "string")
    return extensions && (operationName || membersOf(extensions).persistedQuery) ? "unnamed" : undefined;
  const operations = graphqlOperations(query, operationName);
  if (operations.length === 0) return undefined;
  const selections = operations
    .filter(({ operation }) => operation === OperationTypeNode.MUTATION)
    .flatMap(({ selectionSet }) => selectionSet.selections);
  if (!selections.every((selection) => selection.kind === Kind.FIELD)) return "unnamed";
  return selections.filter(({ name }) => name.value !== "__typename").map(({ alias, name }) => (alias ?? name).value);
}

function hasErrors(answer: unknown): boolean {
  const { errors } = membersOf(answer);
  return Array.isArray(errors) && errors.length > 0;
}

function partsOf(mutations: Mutations, answer: unknown): Part[] {
  const { data, errors: given } = membersOf(answer);
  if (mutations.length === 0) return [];
  if (!hasErrors(answer)) return data ? [DONE] : [];
  const errors = [given].flat().map(membersOf);
  const pathOf = ({ path }: Record<string, unknown>): unknown[] => (Array.isArray(path) ? path : []);
  const failure = (own: typeof errors, isClean: boolean): Part => ({
    fate: isClean && !own.some(isInternal) ? "refused" : "unknown",
    reason: reasonInJson(own.map(({ message }) => message)),
  });
  const general = errors.filter((error) => pathOf(error).length === 0);
  // Only a request that was turned down before anything ran has no `data` at all.
  if (data === undefined && general.length === errors.length) return [failure(errors, true)];
  const values = membersOf(data);
  const keys = mutations === "unnamed" ? Object.keys(values).filter((key) => key !== "__typename") : mutations;
  if (keys.length === 0) return [failure(errors, false)];
  return keys.map((key) => {
    if (values[key] !== undefined && values[key] !== null) return DONE;
    const own = errors.filter((error) => pathOf(error)[0] === key);
    // An error below the mutation's field came up after the mutation had run.
    if (own.length > 0) return failure(own, !own.some((error) => pathOf(error).length > 1));
    return values[key] === null && general.length === 0 ? DONE : failure(general, false);
  });
}

function isInternal({ extensions }: Record<string, unknown>): boolean {
  const { code, classification } = membersOf(extensions);
  return INTERNAL_ERRORS.has(code) || INTERNAL_ERRORS.has(classification);
}
