// What scripts/build-console.ts writes.
export interface Asset {
  type: string
  /** In base64. */
  gzip: string
}

export const page: Asset
/** By file name, which holds a hash of the content. */
export const assets: Map<string, Asset>
