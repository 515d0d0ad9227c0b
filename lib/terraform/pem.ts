import { hcl } from "./text";

/** An expression for clean PEM, from PEM or base64 of it, with its lines indented, joined or escaped. */
export function pem(value: string): string {
  const decoded = hcl`one([for t in [trimprefix(${value}, "\ufeff")] : try(base64decode(replace(t, "/\\s/", "")), t)])`;
  const plain = hcl`replace(${decoded}, "/\\x{feff}|\\r|\\\\[rn]/", "")`;
  return hcl`replace(${plain}, "/\\s*(-----[A-Z0-9 ]+-----)\\s*/", "\n$1\n")`;
}
