import { IConstruct } from "constructs";
import { SecretValue } from "../connection/secret-value";
import { checkPattern, fail, requireKnown } from "../util/errors";

/** Where the ready-made controllers pull their images from. */
export interface ImageOptions {
  /**
   * A registry, with any path, that holds each image under its full name: with `example.com/mirror`,
   * `quay.io/cilium/cilium` is pulled as `example.com/mirror/quay.io/cilium/cilium`.
   * @default - each image comes from its own registry
   */
  readonly mirror?: string;
  /**
   * What stands in place of a registry's name, such as `{ "quay.io": "example.com/quay" }`. It wins over `mirror`.
   * @default - none
   */
  readonly registries?: Record<string, string>;
  /**
   * The text of a Docker `config.json` with the mirror's login. Each controller gets a pull secret that holds it.
   * @default - the library creates no pull secret
   */
  readonly dockerConfig?: SecretValue;
  /**
   * The names of pull secrets that something else keeps in each controller's namespace.
   * @default - none
   */
  readonly pullSecrets?: string[];
}

const HOST = "[a-z0-9]([-a-z0-9.]*[a-z0-9])?(:\\d+)?";

export function validateImages(scope: IConstruct, images: ImageOptions = {}): void {
  const { mirror, registries = {}, dockerConfig, pullSecrets = [] } = images;
  requireKnown(scope, "images", images);
  requireKnown(scope, "images.registries", registries);
  requireKnown(scope, "images.pullSecrets", pullSecrets);
  const checkPlace = (prop: string, value: string | undefined): void => {
    const rule = 'a host and any path, such as "example.com/mirror", with no scheme, login or final slash';
    // The error must not quote a password.
    const shown = typeof value === "string" ? value.replace(/.*@/, "…@") : value;
    checkPattern(scope, prop, shown, new RegExp(`^${HOST}(/[a-z0-9][-a-z0-9._]*)*$`), rule);
  };
  checkPlace("images.mirror", mirror);
  for (const [registry, place] of Object.entries(registries)) {
    requireKnown(scope, "A key of images.registries", registry);
    checkPattern(scope, "A key of images.registries", registry, new RegExp(`^${HOST}$`), 'a host, such as "quay.io"');
    checkPlace(`images.registries["${registry}"]`, place);
  }
  if (dockerConfig !== undefined && !(dockerConfig instanceof SecretValue)) {
    fail(scope, "images.dockerConfig is not a SecretValue.", "Pass SecretValue.fromFile(path).");
  }
  if (!Array.isArray(pullSecrets)) fail(scope, "images.pullSecrets is not a list.", "Pass [name].");
  for (const name of pullSecrets) {
    checkPattern(scope, "A name in images.pullSecrets", name, /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, "a Secret's name");
  }
}
