// Writes docs/api.md from the types of the package's entry points. With --check, it fails if that page is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { root } from "./set-up.js";

const PAGE = join(root, "docs/api.md");
const ENTRIES = {
  perdure: "client/index.ts",
  "perdure/worker": "worker/index.ts",
  "perdure/workflows": "workflows/index.ts",
};
const INTRODUCTION = `# API reference

This page lists everything that the package exports. [Library](library.md) explains how the parts fit together, and the
[glossary](glossary.md) defines the terms. A name that ends in \`?\` is optional.

\`npm run docs:api\` generates this page from the source. To change an entry, edit its doc comment and run that command.`;

const { config } = ts.readConfigFile(join(root, "tsconfig.json"), ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
const program = ts.createProgram(
  Object.values(ENTRIES).map((file) => join(root, file)),
  options,
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const FORMAT = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope;

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const code = (text) => (text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``);
const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const isOurs = (node) => !node.getSourceFile().fileName.includes("/node_modules/");
const hasModifier = (node, flags) => Boolean(ts.getCombinedModifierFlags(node) & flags);

function isPublic(node, { asParameter = false } = {}) {
  if (node.name && ts.isPrivateIdentifier(node.name)) return false;
  const isInternal = ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal");
  // A private parameter property is still a parameter of the constructor.
  if (asParameter) return !isInternal;
  return !isInternal && !hasModifier(node, ts.ModifierFlags.NonPublicAccessibilityModifier);
}

/** Where two names differ only in letter case, GitHub adds a number to the second heading's anchor. */
function link(name) {
  const place = everyExport
    .filter((each) => each.name.toLowerCase() === name.toLowerCase())
    .findIndex((each) => each.name === name);
  return `[${code(name)}](#${name.toLowerCase()}${place > 0 ? `-${place}` : ""})`;
}

/** The doc comment of a symbol or a signature, as its `text` and the value of its `@default`. */
function documentation(documented) {
  const words = (parts) => oneLine(ts.displayPartsToString(parts));
  const sentences = [words(documented.getDocumentationComment(checker))];
  let byDefault = "";
  for (const { name, text } of documented.getJsDocTags(checker)) {
    const said = words(text).replace(/\.$/, "");
    if (name === "default") byDefault = said;
    else if (name === "param") sentences.push(`${said.replace(/^\S+/, "`$&`:")}.`);
    else if (name === "experimental") sentences.unshift("**Experimental.**", words(text));
    else sentences.push(`${name[0].toUpperCase()}${name.slice(1)} ${said}.`);
  }
  return { text: sentences.filter(Boolean).join(" "), byDefault };
}

/** Types that a user needs and that are not exported: options, unions, and the parts of a `TaskClient`. */
const unexported = new Set();

function noteUnexported(node) {
  const named = ts.isTypeReferenceNode(node) && resolved(checker.getSymbolAtLocation(node.typeName));
  if (
    named &&
    (/Options$/.test(named.name) || named.declarations.some(({ type }) => type && ts.isUnionTypeNode(type))) &&
    named.declarations.every(isOurs) &&
    !everyExport.some(({ name }) => name === named.name)
  )
    unexported.add(named);
  ts.forEachChild(node, noteUnexported);
}

/** A type as its author wrote it. A type that was inferred, or that refers to a value, is spelled out by the compiler. */
function typeText(type, node) {
  if (node) noteUnexported(node);
  const written = node && oneLine(printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()));
  const text = written && !/\btypeof\b/.test(written) ? written : checker.typeToString(type, undefined, FORMAT);
  return text.replaceAll("; }", " }").replace(/ \| undefined(?=;| })/g, "");
}

/** A destructured parameter has no name of its own. One of the type `StepContext` is called `context`. */
const nameFromType = ({ type }) =>
  (/[A-Z][a-z]+(?=$|<)/.exec(type?.typeName?.getText() ?? "")?.[0] ?? "options")
    .toLowerCase()
    .replace(/^(pick|omit|partial)$/, "options");

function signatureText(name, signature) {
  const parameters = signature.parameters
    .filter(({ valueDeclaration }) => isPublic(valueDeclaration, { asParameter: true }))
    .map((parameter) => {
      const node = parameter.valueDeclaration;
      const label = `${node.dotDotDotToken ? "..." : ""}${ts.isIdentifier(node.name) ? parameter.name : nameFromType(node)}`;
      const mark = checker.isOptionalParameter(node) ? "?" : "";
      const type = checker.getTypeOfSymbol(parameter);
      // In a method of a generic base class, the written type may name a type parameter that has since been filled in.
      const isFilledIn = node.parent.parent.typeParameters?.some((each) =>
        node.type?.getText().includes(each.name.text),
      );
      const text = typeText(type, isFilledIn ? undefined : node.type);
      return `${label}${mark}: ${mark ? text.replace(/ \| undefined$/, "") : text}`;
    });
  const generics = signature.typeParameters?.map(({ symbol }) => symbol.name).join(", ");
  const call = `${name}${generics ? `<${generics}>` : ""}(${parameters.join(", ")})`;
  return name.startsWith("new ") ? call : `${call}: ${typeText(signature.getReturnType(), signature.declaration.type)}`;
}

const membersOf = (type) =>
  checker
    .getPropertiesOfType(type)
    .filter(({ declarations: [node] = [] }) => !node || (isOurs(node) && isPublic(node)));
const isMethod = (member) => Boolean(member.flags & ts.SymbolFlags.Method);
const isOptional = (member) => Boolean(member.flags & ts.SymbolFlags.Optional);

function nameOf(member) {
  const name = member.name.replace(/^__@(\w+)@\d+$/, "[Symbol.$1]");
  const isStatic = member.valueDeclaration && hasModifier(member.valueDeclaration, ts.ModifierFlags.Static);
  return `${isStatic ? "static " : ""}${name}${isOptional(member) ? "?" : ""}`;
}

/** A row for the property. An object that has no name of its own also gets a row for each of its properties. */
function propertyRows(member, prefix = "", depth = 0) {
  const type = checker.getTypeOfSymbol(member);
  const present = checker.getNonNullableType(type);
  const node = member.declarations?.[0]?.type;
  const { text, byDefault } = documentation(member);
  const name = code(prefix + nameOf(member));
  const exported = namedTypes.get(present);
  const isUnnamed =
    !node && !exported && present.getSymbol()?.name.startsWith("__") && present.getCallSignatures().length === 0;
  const inner = isUnnamed && depth < 3 && !namedInSource(present) ? membersOf(present) : [];
  if (inner.length > 0) {
    const rows = inner.flatMap((each) => propertyRows(each, `${prefix}${member.name}.`, depth + 1));
    return [[name, code("object"), byDefault, text], ...rows];
  }
  const shown = (!node && exported) || typeText(type, node);
  const plain = isOptional(member) ? shown.replace(/ \| undefined$/, "") : shown;
  return [[name, namedTypes.get(present) === plain ? link(plain) : code(plain), byDefault, text]];
}

/** Also true of `Partial<LoopMonitor>` and the like. */
const namedInSource = ({ aliasSymbol, aliasTypeArguments = [] }) =>
  aliasSymbol?.declarations.some(isOurs) || aliasTypeArguments.some((type) => namedTypes.has(type));

/** Leaves out the columns that are empty in every row. */
function table(head, rows) {
  if (rows.length === 0) return "";
  const used = (_, column) => rows.some((row) => row[column]);
  const line = (cells) =>
    `| ${cells
      .filter(used)
      .map((cell) => cell.replaceAll("|", "\\|"))
      .join(" | ")} |`;
  return [line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n");
}

function signatureItems(name, signatures) {
  return signatures
    .filter(({ declaration }) => declaration && isOurs(declaration) && isPublic(declaration))
    .map((signature) => {
      const { text } = documentation(signature);
      return `- ${code(signatureText(name, signature))}${text && `<br>\n${wrapped(text).replace(/^/gm, "  ")}`}`;
    });
}

/** The rows of each table so far, as text, by the name of its export. */
const tables = new Map();
const MANY_ROWS = 10;

/** A table of the rows. If an earlier table has many of them, those are only named, with a link to that table. */
function propertyBlocks(name, rows) {
  const head = ["Name", "Type", "Default", "Description"];
  for (const [other, shown] of tables) {
    const shared = rows.filter((row) => shown.has(row.join()));
    if (shared.length < MANY_ROWS) continue;
    const names = shared.map(([member]) => member).join(", ");
    const own = rows.filter((row) => !shared.includes(row));
    return [
      ...propertyBlocks(name, own),
      wrapped(`It ${own.length > 0 ? "also " : ""}has these, which are described under ${link(other)}: ${names}.`),
    ];
  }
  tables.set(name, new Set(rows.map((row) => row.join())));
  return [table(head, rows)];
}

function memberBlocks(name, members, constructors = []) {
  const rows = members.filter((member) => !isMethod(member)).flatMap((member) => propertyRows(member));
  const methods = members.filter(isMethod).flatMap((method) => {
    const type = checker.getNonNullableType(checker.getTypeOfSymbol(method));
    return signatureItems(nameOf(method), type.getCallSignatures());
  });
  return [...propertyBlocks(name, rows), [...constructors, ...methods].join("\n")];
}

function classBlocks(name, symbol, isTypeOnly) {
  const type = checker.getDeclaredTypeOfSymbol(symbol);
  const base = checker.getBaseTypes(type).find((each) => namedTypes.has(each) || each.symbol?.name === "Error");
  const inherited = new Set(base ? checker.getPropertiesOfType(base) : []);
  const own = membersOf(type).filter((member) => !inherited.has(member));
  const extension = base ? `It extends ${namedTypes.has(base) ? link(namedTypes.get(base)) : code("Error")}.` : "";
  if (isTypeOnly) return [extension, ...memberBlocks(name, own)];
  const statics = checker.getTypeOfSymbol(symbol);
  const constructors = signatureItems(`new ${name}`, statics.getConstructSignatures());
  return [
    extension,
    ...memberBlocks(name, [...membersOf(statics).filter((each) => each.name !== "prototype"), ...own], constructors),
  ];
}

/** What kind of thing the export is, and the blocks of Markdown that describe it. */
function describe({ name, symbol, isTypeOnly }) {
  const [node] = symbol.declarations;
  if (symbol.flags & ts.SymbolFlags.Class && !isTypeOnly) return ["Class", classBlocks(name, symbol, false)];
  if (symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface))
    return ["Type", classBlocks(name, symbol, true)];
  if (symbol.flags & ts.SymbolFlags.TypeAlias) {
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    const members = type.isUnion() ? [] : membersOf(type);
    if (members.length > 0) return ["Type", memberBlocks(name, members)];
    const spelled = checker.typeToString(type, undefined, FORMAT | ts.TypeFormatFlags.InTypeAlias);
    if (!type.isUnion())
      return ["Type", [code(/\btypeof\b/.test(node.type.getText()) ? spelled : typeText(type, node.type))]];
    const choices = ts.isUnionTypeNode(node.type)
      ? node.type.types.map((each) => typeText(checker.getTypeFromTypeNode(each), each))
      : type.types.map((each) => typeText(each));
    return ["Type", ["One of:", choices.map((choice) => `- ${code(choice)}`).join("\n")]];
  }
  const type = checker.getTypeOfSymbol(symbol);
  const signatures = type.getCallSignatures();
  if (signatures.length > 0)
    return ["Function", [...new Set(signatures.map((each) => code(signatureText(name, each))))]];
  const members = membersOf(type);
  return ["Constant", members.length > 0 ? memberBlocks(name, members) : [code(typeText(type, node.type))]];
}

/** Breaks a paragraph into lines that fit in 120 columns when indented. */
const wrapped = (text) => text.replace(/(.{1,118})(?: +|$)/g, "$1\n").trim();

function section(exported) {
  const { name, symbol } = exported;
  const first = everyExport.find((each) => each.symbol === symbol && each.name === symbol.name) ?? exported;
  if (first !== exported && first.name === name) return [];
  if (first !== exported) return [`### ${name}`, `Another name for ${link(first.name)}.`];
  const [kind, blocks] = describe(exported);
  return [`### ${name}`, wrapped(`*${kind}.* ${documentation(symbol).text}`), ...blocks];
}

function exportsOf(file) {
  const module = checker.getSymbolAtLocation(program.getSourceFile(join(root, file)));
  return checker
    .getExportsOfModule(module)
    .map((alias) => ({
      name: alias.name,
      symbol: resolved(alias),
      isTypeOnly: alias.declarations.some(ts.isTypeOnlyImportOrExportDeclaration),
    }))
    .filter(({ symbol }) => symbol.declarations.every((node) => isPublic(node)))
    .sort((a, b) => a.name.localeCompare(b.name, "en"));
}

const entries = Object.entries(ENTRIES).map(([entry, file]) => ({ entry, exports: exportsOf(file) }));
const everyExport = entries.flatMap(({ exports }) => exports);
/** The name of each exported type. */
const namedTypes = new Map(
  everyExport
    .filter(({ name, symbol }) => symbol.flags & ts.SymbolFlags.Type && name === symbol.name)
    .map(({ name, symbol }) => [checker.getDeclaredTypeOfSymbol(symbol), name]),
);

const blocks = entries.flatMap(({ entry, exports }) => [
  `## ${entry}`,
  wrapped(`Import these from \`"${entry}"\`: ${exports.map(({ name }) => link(name)).join(", ")}.`),
  ...exports.flatMap(section),
]);
blocks.push(
  "## Types that are not exported",
  "The entries above refer to these types, which cannot be imported by name.",
);
for (const part of membersOf([...namedTypes].find(([, name]) => name === "TaskClient")[0])) {
  const type = checker.getTypeOfSymbol(part);
  if (type.isClass() && !namedTypes.has(type)) unexported.add(type.symbol);
}
// The set grows during this loop, as one type leads to another.
for (const symbol of unexported) blocks.push(...section({ name: symbol.name, symbol, isTypeOnly: true }));
const page = `${[INTRODUCTION, ...blocks].filter(Boolean).join("\n\n")}\n`;

if (!process.argv.includes("--check")) {
  writeFileSync(PAGE, page);
} else if (readFileSync(PAGE, "utf8") !== page) {
  console.error("docs/api.md is out of date. Run: npm run docs:api");
  process.exitCode = 1;
}
