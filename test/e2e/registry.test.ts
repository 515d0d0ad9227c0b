import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { Authority } from "../../lib/rehearsal/sandbox/support/authority";
import { crd, listen } from "../sandbox";
import { helm } from "./edits/releases";
import { type Code, useSite, writeChart } from "./edits/site";

const site = useSite();

/** What the OCI distribution specification asks of a registry for a pull, behind a password. */
async function startRegistry() {
  const [authority, content] = [new Authority(), new Map<string, [string, Buffer]>()];
  const { certificate: cert, key } = authority.serverCertificate(["127.0.0.1"]);
  const store = (mediaType: string, bytes: Buffer) => {
    const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
    content.set(digest, [mediaType, bytes]);
    return { mediaType, digest, size: bytes.length };
  };
  const tags = new Map<string, string>();
  const server = createServer({ cert, key }, ({ url, headers, method }, response) => {
    if (headers.authorization !== `Basic ${btoa(`user:${registry.password}`)}`)
      return void response.writeHead(401, { "WWW-Authenticate": 'Basic realm="registry"' }).end();
    const last = url!.split("/").at(-1)!;
    const digest = tags.get(last) ?? last;
    const [type, body] = content.get(digest) ?? [
      "application/json",
      Buffer.from(JSON.stringify({ tags: [...tags.keys()] })),
    ];
    response.writeHead(200, { "Content-Type": type, "Content-Length": body.length, "Docker-Content-Digest": digest });
    response.end(method === "HEAD" ? undefined : body);
  });
  const { port, close } = await listen(server);
  site().kube.onStop(close);
  const registry = {
    ...{ password: "first-password", url: `oci://127.0.0.1:${port}/charts`, ca: authority.certificate },
    push(name: string, version: string, archive: Buffer) {
      const config = store("application/vnd.cncf.helm.config.v1+json", Buffer.from(JSON.stringify({ name, version })));
      const layers = [store("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)];
      const mediaType = "application/vnd.oci.image.manifest.v1+json";
      tags.set(
        version,
        store(mediaType, Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, config, layers }))).digest,
      );
    },
  };
  return registry;
}

test("a chart that has only crds/ is upgraded from a registry whose password has changed", async () => {
  const [app, registry] = [await site().app(), await startRegistry()];
  const definition = crd("registry.example.com/v1", "Thing");
  const env = { SSL_CERT_FILE: app.project.writeFile("ca.pem", registry.ca) };
  async function deploy(version: string, shortNames: string[]) {
    definition.spec.names.shortNames = shortNames;
    const folder = writeChart(app, "only-crds", [], { "crds/a.yaml": JSON.stringify(definition) });
    const { stdout } = await helm(site(), app, ["package", folder, "--version", version]);
    registry.push("only-crds", version, readFileSync(/\S+\.tgz/.exec(stdout)![0]));
    const file = app.project.writeFile("password", registry.password);
    const edit = (code: Code) => {
      const login = { repositoryUsername: "user", repositoryPassword: code.lib.SecretValue.fromFile(file) };
      code.chart("only-crds", "only-crds", { repository: registry.url, version, ...login });
    };
    return (await app.deploy(edit, { env })).output;
  }
  await deploy("1.0.0", ["one"]);

  registry.password = "second-password";
  const output = await deploy("2.0.0", ["two"]);

  expect((await site().live(definition)).spec.names.shortNames).toEqual(["two"]);
  expect(output).not.toContain("-password");
});
