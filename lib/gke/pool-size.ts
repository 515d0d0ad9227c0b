/** How many nodes a pool has. GKE counts per zone unless told otherwise, so each size says which it means. */
export class GkePoolSize {
  /** Autoscales between two counts for the whole pool, however many zones it has. */
  public static total(min: number, max: number): GkePoolSize {
    return new GkePoolSize(false, min, max);
  }

  /** Counts for each zone, of which a regional cluster has three. Without `max` the pool does not autoscale. */
  public static perZone(min: number, max?: number): GkePoolSize {
    return new GkePoolSize(true, min, max);
  }

  /** @internal */
  public readonly _perZone: boolean;
  /** @internal */
  public readonly _min: number;
  /** @internal */
  public readonly _max?: number;

  private constructor(perZone: boolean, min: number, max?: number) {
    this._perZone = perZone;
    this._min = min;
    this._max = max;
  }
}
