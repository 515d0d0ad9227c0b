/** Keeps the API in the shape that jsii accepts, so that other languages can follow without a break. */
import ts from "typescript";
import { Api, Declared, hasModifier, Item, print } from "./model";

/** Matchers and assertions belong to JavaScript's test runners, so only their types must be exported. */
const JAVASCRIPT_ONLY = /\/testing$/;

export function shapeProblems(api: Api): string[] {
  const items = api.modules.flatMap((module) => module.items);
  const exported = new Set<ts.Node>(items.map((item) => item.node));
  const problems = new Set<string>();

  for (const module of api.modules) {
    const jsii = !JAVASCRIPT_ONLY.test(module.specifier);
    for (const item of module.items) {
      if (jsii) for (const problem of itemProblems(item, items)) problems.add(`${item.name} ${problem}`);
      for (const member of ["class", "interface", "enum"].includes(item.kind) ? item.members : [item]) {
        const report = (problem: string): unknown => problems.add(`${item.name}.${member.name} ${problem}`);
        if (jsii) memberProblems(item, member).forEach(report);
        for (const node of descendants(member.node)) {
          const used = ts.isTypeReferenceNode(node) ? api.resolve(node.typeName) : undefined;
          const hidden = used && !ts.isTypeParameterDeclaration(used) && !exported.has(used);
          if (hidden || ts.isImportTypeNode(node)) report(`uses ${print(node)}, which is not exported`);
          if (jsii && ts.isTypeNode(node) && !isPortable(node)) report(`has the type ${print(node)}`);
        }
      }
    }
  }
  return [...problems];
}

/** An interface of data, as opposed to an `IFoo` of behaviour. */
export function isStruct({ kind, name }: Item): boolean {
  return kind === "interface" && !/^I[A-Z]/.test(name);
}

function itemProblems(item: Item, items: Item[]): string[] {
  if (!["class", "interface", "enum"].includes(item.kind)) return [`is a ${item.kind}`];
  const names = item.members.map(({ name }) => name);
  const structs = items.filter(isStruct).map(({ name }) => name);
  const ownConstructor = ts.isClassDeclaration(item.node) && item.node.members.some(ts.isConstructorDeclaration);
  return [
    // Its declaration would offer the constructor of its base.
    item.kind === "class" && !ownConstructor && !item.typeOnly && "has no constructor, but is exported as a value",
    !isStruct(item) && item.heritage.some((type) => structs.includes(print(type))) && "extends a struct",
    (item.node as ts.ClassDeclaration).typeParameters && "is generic",
    item.heritage.some((type) => type.typeArguments) && "extends a generic",
    new Set(names).size < names.length && "has an overload or a setter",
  ].filter((problem) => typeof problem === "string");
}

function memberProblems(item: Item, { name, node, default: fallback }: Declared): string[] {
  const isProperty = ts.isPropertySignature(node) || ts.isPropertyDeclaration(node);
  return [
    name.startsWith("_") && "is not marked internal",
    isProperty && !hasModifier(node, ts.ModifierFlags.Readonly) && "is not readonly",
    isStruct(item) && !isProperty && "is not a property",
    isStruct(item) && isProperty && node.questionToken && !fallback && "is optional and has no @default",
    ts.isFunctionLike(node) && node.typeParameters && "is generic",
    ts.isEnumMember(node) && !/^[A-Z][A-Z0-9_]*$/.test(name) && "is not in upper case",
  ].filter((problem) => typeof problem === "string");
}

function isPortable(node: ts.TypeNode): boolean {
  const isUndefined = (type: ts.Node): boolean => type.kind === ts.SyntaxKind.UndefinedKeyword;
  if (ts.isUnionTypeNode(node)) return node.types.filter((type) => !isUndefined(type)).length === 1;
  if (ts.isTypeReferenceNode(node)) return !node.typeArguments || print(node).startsWith("Record<string, ");
  if (ts.isTypeLiteralNode(node)) return node.members.every(ts.isIndexSignatureDeclaration);
  return ts.isArrayTypeNode(node) || ts.isTypeOperatorNode(node) || ts.isToken(node);
}

function descendants(node: ts.Node): ts.Node[] {
  const found = [node];
  for (const next of found) next.forEachChild((child) => void found.push(child));
  return found;
}
