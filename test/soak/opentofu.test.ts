import { scenariosOn } from "./support/engine";

scenariosOn("opentofu", /^OpenTofu v1\.11\./);
