import type { KubeObject } from "../../test/sandbox";

/** What the patterns in CRDs mostly ask for: a name, a duration, a number, a host, a URL, an address or a path. */
const STRINGS = [
  "sample",
  "1m",
  "1",
  "sample.invalid",
  "https://sample.invalid",
  "oci://sample.invalid/sample",
  "sample.invalid/sample:v1.0.0",
  "192.0.2.0/24",
  "/sample",
  "Sample",
];
const FORMATS: Record<string, string> = {
  "date-time": "2025-01-01T00:00:00Z",
  date: "2025-01-01",
  duration: "1m",
  byte: "c2FtcGxl",
  uri: "https://sample.invalid",
  ipv4: "192.0.2.1",
  cidr: "192.0.2.0/24",
};

/** The least that an OpenAPI schema asks for. It knows nothing of CEL rules, so the API server has the last word. */
export function sampleOf(schema: KubeObject = {}): unknown {
  if (schema.default !== undefined && schema.type !== "object") return schema.default;
  if (schema.enum) return schema.enum[0];
  if (schema["x-kubernetes-int-or-string"]) return 1;
  switch (schema.type) {
    case "string":
      return FORMATS[schema.format] ?? stringFor(schema);
    case "integer":
    case "number":
      return Math.min(
        Math.max(1, (schema.minimum ?? 0) + (schema.exclusiveMinimum ? 1 : 0)),
        schema.maximum ?? Infinity,
      );
    case "boolean":
      return false;
    case "array":
      return Array.from({ length: schema.minItems ?? 0 }, () => sampleOf(schema.items));
    default:
      return objectFor(schema);
  }
}

function stringFor({ pattern = "", minLength = 0, maxLength = Infinity }: KubeObject): string {
  const fitted = STRINGS.map((text) => text.padEnd(minLength, text.at(-1)).slice(0, maxLength));
  try {
    return fitted.find((text) => new RegExp(pattern).test(text)) ?? fitted[0];
  } catch {
    // Go's expressions have flags that JavaScript's lack.
    return fitted[0];
  }
}

function objectFor(schema: KubeObject): object {
  const { properties = {}, additionalProperties, minProperties = 0, oneOf = [], anyOf = [], allOf = [] } = schema;
  const parts: KubeObject[] = [schema, oneOf[0], anyOf[0], ...allOf];
  const names = new Set<string>(parts.flatMap((part) => part?.required ?? []));
  for (const name of [...Object.keys(properties), "sample"]) if (names.size < minProperties) names.add(name);
  return Object.fromEntries([...names].map((name) => [name, sampleOf(properties[name] ?? additionalProperties)]));
}
