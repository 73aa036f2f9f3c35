import type { RankedDelegate } from '../rankings.ts'

type Lineage = RankedDelegate['lineage']
type Reports = Lineage['observations'][number]

export interface Source extends Pick<Reports, 'source' | 'claim_type' | 'count' | 'weight' | 'discounts'> {
  attestation?: Lineage['attestations'][number]
  /** What the source says. It is absent if the source graded no task. */
  score?: number
  /** What the ranking made of that score. It is also absent if the source weighs nothing. */
  counted?: number
}

/** A delegate's attestations and observations as one list, heaviest first. */
export function sourcesOf({ attestations, observations }: Lineage): Source[] {
  const attested = attestations.map((attestation) => {
    const { issuer: source, quality_score: mean, sample_size: count } = attestation
    return { ...attestation, attestation, source, mean, count }
  })
  return [...attested, ...observations]
    .map((one) => (one.count > 0 ? { ...one, score: one.mean, counted: one.weight ? one.counted_as : undefined } : one))
    .sort((a, b) => b.weight - a.weight)
}
