import { deepText, text } from "../terraform/text";

export interface Named {
  readonly name: string;
  readonly location: string;
  readonly resourceGroupName: string;
  readonly tags?: Record<string, string>;
}

/** Where a cluster's Azure resources go, and what they are called. */
export class Placement {
  public constructor(
    public readonly clusterName: string,
    private readonly location: string,
    private readonly resourceGroupName: string,
    private readonly tags?: Record<string, string>,
  ) {}

  /** The attributes that every top-level resource has. */
  public named(suffix?: string): Named {
    return {
      name: text(suffix ? `${this.clusterName}-${suffix}` : this.clusterName),
      location: text(this.location),
      resourceGroupName: text(this.resourceGroupName),
      tags: deepText(this.tags),
    };
  }
}
