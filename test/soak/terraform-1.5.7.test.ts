import { scenariosOn } from "./support/engine";

scenariosOn("terraform-1.5.7", /^Terraform v1\.5\.7/);
