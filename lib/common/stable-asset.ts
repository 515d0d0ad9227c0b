import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AssetType, ISynthesisSession, TerraformAsset, TerraformStack } from "cdktf";
import { Construct } from "constructs";

/** An asset whose path has no content hash, so that an upgrade changes no plan or snapshot. */
export class StableAsset extends TerraformAsset {
  public constructor(
    scope: Construct,
    id: string,
    public readonly source: string,
  ) {
    super(scope, id, { path: source, assetHash: "current" });
  }
}

type Copier = { _onSynthesize(this: StableAsset, session: ISynthesisSession): void };
const copy = (TerraformAsset.prototype as unknown as Copier)._onSynthesize;

// CDKTF deletes an asset and copies it again at every synth, which is slow, and takes the program from under a deploy in
// another terminal. The method is private: should it be renamed, CDKTF's own runs as before.
(StableAsset.prototype as unknown as Copier)._onSynthesize = function (session: ISynthesisSession): void {
  const { manifest } = session;
  const target = join(manifest.outdir, manifest.forStack(TerraformStack.of(this)).workingDirectory, this.path);
  const isCurrent =
    this.type === AssetType.FILE && existsSync(target) && readFileSync(target).equals(readFileSync(this.source));
  if (!isCurrent) copy.call(this, session);
};
