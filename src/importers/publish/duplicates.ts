// Which claims the issuer has made already, so that importing a file again adds nothing and revives nothing.
import { type Client, pages } from '../../client/client.ts'
import { parseJws } from '../../credentials/jws.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import { optionalInstant, toInstant, UNSPECIFIED_VERSION } from '../../protocol/values.ts'
import type { ResultsFile } from '../claims/build.ts'
import { inParallel } from '../parallel.ts'
import type { Registration, VersionedClaim } from './registration.ts'
import { type ResultOptions, withSameResults } from './task-results.ts'

export interface Duplicate {
  outcome: 'unchanged' | 'revoked' | 'superseded' | 'expired'
  id: string
}

/** For more delegates than this, one list of all the issuer's attestations is quicker than a list for each. */
const MAX_SEPARATE_LISTS = 100

const figuresOf = (claim: VersionedClaim | AttestationView): string =>
  [claim.delegate_id, claim.benchmark, claim.claim_type, claim.quality_score, claim.sample_size].join('\n')

/** Two columns of one file may have the same mean, and yet be other results. */
const readingOf = ({ sha256, metric }: ResultsFile): string => `${sha256}\n${metric}`

/** Undefined if either was imported without its files' hashes. */
function isFromSameFiles({ jws }: AttestationView, claim: VersionedClaim): boolean | undefined {
  const { evidence } = parseJws(jws).payload as { evidence?: ResultsFile | ResultsFile[] }
  const files = [evidence ?? []].flat()
  if ([...files, ...claim.evidence].some(({ type, sha256 }) => type === 'ResultsFile' && !sha256)) return undefined
  const readings = new Set(files.map(readingOf))
  return claim.evidence.every((file) => readings.has(readingOf(file)))
}

function duplicateAmong(earlier: AttestationView[], claim: VersionedClaim): Duplicate | undefined {
  const sameRun = earlier.filter(
    (logged) =>
      logged.latency_p50_ms === claim.latency_p50_ms &&
      logged.cost_per_call_usd === claim.cost_per_call_usd &&
      (!claim.valid_from || toInstant(logged.valid_from) === toInstant(claim.valid_from)),
  )
  const standing = sameRun.find(({ status }) => ['counts', 'other_model', 'not_accredited'].includes(status))
  if (standing) {
    // A new expiry is a new claim, but leaving the option out does not lift the old one.
    const isSame = !claim.valid_until || optionalInstant(standing.valid_until) === toInstant(claim.valid_until)
    return isSame ? { outcome: 'unchanged', id: standing.id } : undefined
  }
  const revoked = earlier.find(({ status }) => status === 'revoked')
  if (revoked) return { outcome: 'revoked', id: revoked.id }
  // Without a date, the same score from a different file is taken to be a new run.
  const repeated = sameRun.filter((logged) => claim.valid_from || isFromSameFiles(logged, claim) !== false)
  const old = repeated.find(({ status }) => status === 'superseded')
  if (old) return { outcome: 'superseded', id: old.id }
  const expired = claim.valid_until ? undefined : repeated.find(({ status }) => status === 'expired')
  return expired && { outcome: 'expired', id: expired.id }
}

/** The attestations that went with an undone import. They were not judged one by one, so a later import may repeat them. */
async function undoneAttestations(client: Client, issuer: string): Promise<Set<unknown>> {
  const undone = new Set<unknown>()
  const query = { id: issuer, kind: 'revocation', proofs: false, limit: LIMITS.pageItems } as const
  for await (const { entries } of pages(client.principalHistory, query)) {
    for (const { annex, leaf } of entries) if (annex?.undoes) undone.add(JSON.parse(leaf).attestation_id)
  }
  return undone
}

export async function findDuplicates(
  client: Client,
  registration: Registration,
  options: ResultOptions,
): Promise<Map<VersionedClaim, Duplicate>> {
  const { issuer, isNewIssuer, parties, claims } = registration
  const skill = claims[0]?.skill
  const earlier = new Map(claims.map((claim) => [figuresOf(claim), [] as AttestationView[]]))
  const known = isNewIssuer ? [] : [...parties.keys()].filter((id) => id !== issuer)
  await inParallel(known.length > MAX_SEPARATE_LISTS ? [undefined] : known, async (delegate_id) => {
    // The skill is not a filter here, since the registry refuses one that --register has yet to add.
    for await (const page of pages(client.listAttestations, { issuer, delegate_id, limit: LIMITS.pageItems })) {
      for (const logged of page.attestations) if (logged.skill === skill) earlier.get(figuresOf(logged))?.push(logged)
    }
  })

  const hasRevoked = [...earlier.values()].some((same) => same.some(({ status }) => status === 'revoked'))
  const undone = hasRevoked ? await undoneAttestations(client, issuer) : undefined
  const duplicates = new Map<VersionedClaim, Duplicate>()
  for (const claim of claims) {
    // What was attested before a delegate named a version belongs to the first that it named.
    const isFirst = parties.get(claim.delegate_id)?.model_versions?.[0] === claim.model_version
    const sameModel = (earlier.get(figuresOf(claim)) ?? []).filter(
      ({ id, model_version }) =>
        !undone?.has(id) &&
        (model_version === claim.model_version || (isFirst && model_version === UNSPECIFIED_VERSION)),
    )
    const same = await withSameResults(client, sameModel, claim, (logged) => isFromSameFiles(logged, claim), options)
    const duplicate = duplicateAmong(same, claim)
    if (duplicate) duplicates.set(claim, duplicate)
  }
  return duplicates
}
