// Credentials that are signed on this machine, and sending them to the registry.
import type { Client } from '../../client/client.ts'
import { signAttestation } from '../../credentials/attestation.ts'
import type { Signer } from '../../credentials/keys.ts'
import { parse } from '../../protocol/parse.ts'
import type { Input, Reply } from '../../protocol/routes/index.ts'
import { Subject } from '../../protocol/stored/claims.ts'
import { optionalInstant } from '../../protocol/values.ts'
import { batchesOf } from './batches.ts'
import { bindingOf, type Submission } from './task-results.ts'

export type Submitted = Extract<Reply<'submit'>, { results: unknown }>['results'][number]

export function signClaim(signer: Signer, claim: Input<'attest'>): string {
  const issuedAt = Date.now()
  return signAttestation(signer, {
    subject: parse(Subject, { ...claim, ...bindingOf(claim) }, 'the claim'),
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
  submissionOf: (item: T) => Submission,
): AsyncGenerator<[T, Submitted]> {
  for (const batch of batchesOf(items, submissionOf)) {
    const { results } = (await client.submit({ credentials: batch.bodies })) as {
      results: Submitted[]
    }
    for (const [at, item] of batch.items.entries()) yield [item, results[at] as Submitted]
  }
}
