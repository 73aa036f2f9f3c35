// Credentials that are signed on this machine, and sending them to the registry.
import type { Client } from '../../client/client.ts'
import { signAttestation } from '../../credentials/attestation.ts'
import type { Signer } from '../../credentials/keys.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { parse } from '../../protocol/parse.ts'
import type { Input, Reply } from '../../protocol/routes/index.ts'
import { Subject } from '../../protocol/stored/claims.ts'
import { optionalInstant } from '../../protocol/values.ts'

export type Submitted = Extract<Reply<'submit'>, { results: unknown }>['results'][number]

/** As many of the largest credentials as fit in one request. */
const BATCH = Math.floor(LIMITS.bodyBytes / LIMITS.credentialBytes) - 1

export function signClaim(signer: Signer, claim: Input<'attest'>): string {
  const issuedAt = Date.now()
  return signAttestation(signer, {
    subject: parse(Subject, claim, 'the claim'),
    id: `urn:uuid:${crypto.randomUUID()}`,
    issuedAt,
    validFrom: optionalInstant(claim.valid_from) ?? issuedAt,
    validUntil: optionalInstant(claim.valid_until),
    evidence: claim.evidence && [claim.evidence].flat(),
  })
}

/** Each item with the registry's answer to its credential, in order. */
export async function* submitEach<T>(
  client: Client,
  items: T[],
  jwsOf: (item: T) => string,
): AsyncGenerator<[T, Submitted]> {
  for (let from = 0; from < items.length; from += BATCH) {
    const batch = items.slice(from, from + BATCH)
    const { results } = (await client.submit({ credentials: batch.map(jwsOf) })) as { results: Submitted[] }
    for (const [at, result] of results.entries()) yield [batch[at] as T, result]
  }
}
