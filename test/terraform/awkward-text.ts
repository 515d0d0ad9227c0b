import fc from "fast-check";

const PIECES = [
  ...["$", "$$", "${", "$${", "%", "%{", "%%{", "{", "}", "{{", "}}", "~}", "${var.x}", "%{ if x }", "{{ .Values.x }}"],
  ...['"', "'", "\\", "\\n", "\\u0041", "\n", "\r\n", "\t", " ", "#", ": ", "- ", "---", "\n---\n", ",", "=", "."],
  ...["a", "0", "1e3", "true", "no", "null", "~", "<", "&", "*", "é", "日本", "😀", "\u2028", "\u001b"],
];

/** Text made of what Terraform, Helm, YAML or JSON would take for syntax. */
export const awkwardText = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(""));
