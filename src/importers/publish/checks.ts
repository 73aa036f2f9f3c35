// What a registry would refuse in a claim, found before anything is sent.
import { checkTimes } from '../../credentials/attestation.ts'
import { fail, quote, within } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Claim } from '../../protocol/stored/claims.ts'
import { optionalInstant, toInstant } from '../../protocol/values.ts'
import type { ImportedClaim } from '../claims/build.ts'
import type { DatedClaim } from './registration.ts'
import { withoutResults } from './task-results.ts'

function checkClaim(claim: DatedClaim, now: number): void {
  const [valid_from = now, valid_until] = [claim.valid_from, claim.valid_until].map(optionalInstant)
  checkTimes({ claim: { valid_from, valid_until } as Claim }, now)
  // Leaves room for base64 and the credential's other fields.
  if (Buffer.byteLength(JSON.stringify(withoutResults(claim))) > LIMITS.credentialBytes * 0.7) {
    fail('TOO_LARGE', 'its evidence would not fit in a credential: import fewer files at once')
  }
}

/** The claims with their expiry, checked as far as they can be without a registry. */
export function checkedClaims(imported: ImportedClaim[], validUntil: string | undefined): DatedClaim[] {
  const now = Date.now()
  if (validUntil !== undefined && toInstant(validUntil) <= now) {
    fail('INVALID_REQUEST', `--valid-until: ${validUntil} has passed, so the claims would never count`)
  }
  const claims = validUntil === undefined ? imported : imported.map((claim) => ({ ...claim, valid_until: validUntil }))
  for (const claim of claims) within(quote(claim.delegate_id), () => checkClaim(claim, now))
  return claims
}
