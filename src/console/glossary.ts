// What the protocol's terms mean, for someone who has not read its manual.
import type { ClaimType } from '../protocol/values.ts'

export const TIERS: Record<ClaimType, [name: string, meaning: string]> = {
  externally_benchmarked: ['Benchmarked', 'An accredited issuer ran a named benchmark'],
  issuer_attested: ['Attested', 'An accredited issuer signed a score'],
  runtime_observed: ['Observed', 'Routers or other delegates reported how its tasks went'],
  self_claimed: ['Self-claimed', 'Only the word of the delegate or its owner, which weighs nothing for others'],
}

export const CHECKS: Record<string, string> = {
  format: 'It is well formed',
  key: 'Its key belongs to an enrolled issuer',
  signature: 'The signature matches',
  key_status: 'The key was in good standing',
  revocation: 'It has not been revoked',
  time: 'It is within its period of validity',
  issuer: 'The issuer is active',
  accreditation: 'The issuer is accredited for this claim',
  identity: 'No other credential has its id',
  logged: 'The log holds this decision',
}
