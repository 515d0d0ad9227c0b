import { editsOn } from "./engines/edits";

editsOn("opentofu", /^OpenTofu v1\.11\./, 5);
