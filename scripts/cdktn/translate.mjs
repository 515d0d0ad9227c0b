// How the cdktf package's manifest and built files become those of the cdktn package.

/** The bindings that the app installs. The package holds its own for every other provider. */
const PREBUILT = { "@cdktn/provider-aws": "^25.0.0", "@cdktn/provider-azurerm": "^16.1.0" };

const BINDING = /@cdktf\/provider-([a-z]+)\/lib\/([a-z0-9-]+)/g;
const isPrebuilt = (provider) => `@cdktn/provider-${provider}` in PREBUILT;

/** The bindings that the package must hold for this code, such as `helm/release`. */
export function generatedBindingsIn(code) {
  return [...code.matchAll(BINDING)].flatMap(([, provider, name]) =>
    isPrebuilt(provider) ? [] : `${provider}/${name}`,
  );
}

/** Changes imports, and the commands in messages. `bindings` is the path from this file to the package's own. */
export function translateCode(code, bindings) {
  return code
    .replace(BINDING, (all, provider, name) =>
      isPrebuilt(provider) ? all : `${bindings}/${provider}/${name}/index.js`,
    )
    .replaceAll("@cdktf/provider-", "@cdktn/provider-")
    .replaceAll("cdktf-kube-lifecycle", "cdktn-kube-lifecycle")
    .replace(/(?<=\b(?:from|import|require)\s*\(?["'])cdktf(?=["'/])/g, "cdktn")
    .replace(/\bcdktf(?= (?:synth|diff|deploy|destroy|get)\b)|(?<=npm ls |copy of )cdktf\b/g, "cdktn");
}

/** `cdktn` is the manifest of the release that the bindings are generated for. */
export function translateManifest(manifest, cdktn) {
  const others = (field) => Object.entries(manifest[field]).filter(([name]) => !/^@?cdktf(\/|$)/.test(name));
  return {
    ...manifest,
    name: manifest.name.replace("cdktf", "cdktn"),
    description: manifest.description.replaceAll("cdktf", "cdktn"),
    keywords: ["cdktn", ...manifest.keywords],
    scripts: undefined,
    devDependencies: undefined,
    peerDependencies: {
      ...Object.fromEntries(others("peerDependencies")),
      ...PREBUILT,
      cdktn: `^${cdktn.version}`,
      constructs: cdktn.peerDependencies.constructs,
    },
    peerDependenciesMeta: Object.fromEntries([
      ...others("peerDependenciesMeta"),
      ...Object.keys(PREBUILT).map((name) => [name, { optional: true }]),
    ]),
  };
}
