// What a registry would refuse in a claim, found before anything is sent.
import { fail, quote, within } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import { toInstant } from '../../protocol/values.ts'
import type { ImportedClaim } from '../claims/build.ts'
import { flag } from '../options/flags.ts'
import type { DatedClaim } from './registration.ts'
import { withoutResults } from './task-results.ts'

function checkClaim(claim: DatedClaim, now: number): void {
  if (claim.valid_from && toInstant(claim.valid_from) > now + LIMITS.clockSkewMs) {
    fail(
      'CREDENTIAL_NOT_YET_VALID',
      `its date, ${claim.valid_from}, is in the future. A time with no zone is read as UTC: ` +
        `pass the time of the run, with its zone, as ${flag('date')}`,
    )
  }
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
