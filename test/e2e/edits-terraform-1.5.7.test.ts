import { editsOn } from "./engines/edits";

editsOn("terraform-1.5.7", /^Terraform v1\.5\.7/, 7);
