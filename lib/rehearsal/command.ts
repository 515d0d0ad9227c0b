/** The arguments of `kube-lifecycle rehearse`. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parse, readApp, SHARED_HELP } from "../cli/run";
import { InspectError } from "../inspect/model";
import type { Run } from "./rehearse";
import { checked, readSettings } from "./settings";

export const HELP = `Usage: kube-lifecycle rehearse [stack...] [options]

Deploys a copy of the app in a sandbox on this machine, checks that a second plan is empty, destroys it, and lists what
is left. It uses none of your state, credentials or clusters.

  --from <folder>      Deploy this older cdktf.out first, and report what the change replaces, deletes or keeps.
  --faults <seed>      Add late, slow and failing parts.
  --objects <yaml>     Put these objects into each cluster before the destroy.
  --no-destroy         End after the second plan.
  --keep               Do not destroy. Print a kubeconfig, and run until Ctrl-C.
  --report <file>      Write an HTML page, or JSON if the name ends in .json.
  --json               Print the report as JSON.
  --var <name=value>   Give a variable a value. Repeatable.
  --skip <name>        Leave out a construct path or an address. Repeatable.
  --settings <yaml>    Default: rehearsal.yaml, if there is one. Its keys:
                         variables: { name: value }
                         skip: { construct path or address: { attribute: value } }
                         files: { path as the app has it: a file that may be read instead }
                         charts: { chart as the app has it: a folder or archive to install instead }
                         modules: { source as the app has it: a folder to take instead }
                         given: a YAML file of objects that each cluster has from the start
  --timeout <seconds>  How long any one wait may take. Default: 120.
  --verbose            Show Terraform's output.

${SHARED_HELP}

Exit codes: 0 passed; 1 failed; 2 refused, or could not run; 130 interrupted.`;

const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
const OPTIONS = {
  from: text,
  faults: text,
  objects: text,
  report: text,
  settings: text,
  timeout: text,
  var: { ...text, multiple: true },
  skip: { ...text, multiple: true },
  keep: flag,
  json: flag,
  verbose: flag,
  "no-destroy": flag,
};

/** Undefined when it asks for help. */
export function readCommand(args: string[], cwd: string): (Omit<Run, "say"> & { json: boolean }) | undefined {
  const { values, positionals: stacks } = parse("rehearse", { options: OPTIONS }, args) as {
    values: any;
    positionals: string[];
  };
  if (values.help) return undefined;
  const file = resolve(cwd, values.settings ?? "rehearsal.yaml");
  const settings = values.settings || existsSync(file) ? readSettings(file) : {};
  const variables = ((values.var ?? []) as string[]).map((pair) => {
    if (!/^[\w-]+=/.test(pair)) throw new InspectError("--var takes name=value.");
    return pair.split(/=(.*)/s).slice(0, 2);
  });
  const number = (value?: string) => (value === undefined ? undefined : Number(value.trim() || NaN));
  const options = checked(
    {
      ...settings,
      stacks,
      from: values.from,
      objects: values.objects,
      report: values.report,
      faults: number(values.faults),
      timeoutSeconds: number(values.timeout),
      destroy: !values["no-destroy"],
      variables: { ...settings.variables, ...Object.fromEntries(variables) },
      skip: { ...Object.fromEntries((values.skip ?? []).map((name: string) => [name, {}])), ...settings.skip },
    },
    cwd,
  );
  return {
    options,
    sources: readApp(values, cwd).sources,
    keep: values.keep,
    verbose: values.verbose,
    json: !!values.json,
  };
}
