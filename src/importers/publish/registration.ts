// Whether the registry can take these claims, and what `--register` would have to add. Nothing is written here.
import { type Client, pages } from '../../client/client.ts'
import type { Signer } from '../../credentials/keys.ts'
import { type ErrorCode, fail, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Principal } from '../../protocol/routes/parties.ts'
import type { Accreditation } from '../../protocol/stored/entries.ts'
import { UNSPECIFIED_VERSION } from '../../protocol/values.ts'
import { widened } from '../../state/parties/accreditation.ts'
import type { ImportedClaim } from '../claims/build.ts'
import { listed } from '../errors.ts'
import { groupsBy } from '../groups.ts'
import { flag } from '../options/flags.ts'

export type DatedClaim = ImportedClaim & { valid_until?: string }
export type VersionedClaim = DatedClaim & { model_version: string }

export interface Registration {
  issuer: string
  /** Absent if the issuer's present accreditation is enough. */
  accreditation?: Accreditation
  isNewIssuer: boolean
  /** The version for the first card of each new delegate. */
  newDelegates: Map<string, string>
  /** The delegates, new or known, that lack the skill. */
  assignments: Set<string>
  parties: Map<string, Principal>
  claims: VersionedClaim[]
}

export interface Publisher {
  issuer?: string
  register?: boolean
  /** The issuer's own key, where the registry does not host it. */
  signer?: Signer
}

export function issuerFor(caller: Principal, named: string | undefined): string {
  if (caller.role === 'admin') return named ?? fail('INVALID_REQUEST', 'name the issuer to sign for with --issuer')
  if (caller.role === 'issuer' && (named ?? caller.id) === caller.id) return caller.id
  return fail(
    'FORBIDDEN',
    `this API key is that of the ${caller.role} ${quote(caller.id)}: use the issuer's own, or an admin's`,
  )
}

export function checkIssuer({ id, role, status, keys }: Principal, signer: Signer | undefined): void {
  const key = keys?.at(-1) ?? fail('INVALID_REQUEST', `${quote(id)} is enrolled as ${role}: choose another --issuer`)
  if (status !== 'active')
    fail('PARTY_INACTIVE', `${quote(id)} is ${status}: an admin can undo that with \`vouchlog reinstate\``)
  if (signer && signer.did !== key.did) {
    fail(
      'UNKNOWN_KEY',
      `--key is not the current key of ${quote(id)}, which is ${key.did}: see \`vouchlog keys rotate --help\``,
    )
  }
  if (!signer && !key.hosted) fail('INVALID_REQUEST', `${quote(id)} keeps its own key: pass its file as --key`)
  if (key.status === 'compromised') {
    fail('KEY_COMPROMISED', `the key of ${quote(id)} is compromised: replace it with \`vouchlog keys rotate\``)
  }
}

/** The version that a delegate has, or that a new one will be given: that of its latest run. */
function versionOf(claims: ImportedClaim[], delegate: Principal | undefined): string {
  const stated = claims.filter((claim) => claim.model_version !== undefined)
  stated.sort((a, b) => (a.valid_from ?? '').localeCompare(b.valid_from ?? ''))
  const versions = new Set(delegate?.model_versions ?? stated.map((claim) => claim.model_version as string))
  if (versions.size > 1 && stated.length < claims.length) {
    fail(
      'INVALID_REQUEST',
      `${quote(claims[0]?.delegate_id)} has had the model versions ${listed(versions)}: say which was measured with ` +
        `${flag('modelVersion')}, and import it apart from the others with ${flag('agents')}`,
    )
  }
  return delegate?.model_version ?? stated.at(-1)?.model_version ?? UNSPECIFIED_VERSION
}

function addDelegate(registration: Registration, claims: [ImportedClaim, ...ImportedClaim[]]): void {
  const [{ delegate_id: id, skill }] = claims
  const delegate = registration.parties.get(id)
  if (id === registration.issuer || (delegate && delegate.role !== 'delegate') || /^(?:\.\.?|\*)$/.test(id)) {
    fail('CONFLICT', `${quote(id)} cannot be the id of a delegate here: rename it, or pass ${flag('delegateId')}`)
  }
  const model_version = versionOf(claims, delegate)
  for (const claim of claims) registration.claims.push({ model_version, ...claim })
  if (!delegate) registration.newDelegates.set(id, model_version)
  if (delegate?.skills?.includes(skill)) return
  if (delegate?.assigned_skills?.length === LIMITS.skillsPerDelegate) {
    fail('TOO_LARGE', `${quote(id)} has as many skills as a delegate may`)
  }
  registration.assignments.add(id)
}

function whatIsMissing(
  registration: Registration,
  { skill, claim_type }: ImportedClaim,
): [ErrorCode, string] | undefined {
  const { issuer, isNewIssuer, accreditation, newDelegates, assignments } = registration
  if (isNewIssuer) return ['UNKNOWN_PARTY', `no issuer has the id ${quote(issuer)}`]
  if (accreditation)
    return ['NOT_ACCREDITED', `${quote(issuer)} is not accredited for ${claim_type} claims on ${quote(skill)}`]
  if (newDelegates.size > 0) return ['UNKNOWN_DELEGATE', `the registry has no delegate ${listed(newDelegates.keys())}`]
  if (assignments.size > 0) return ['UNKNOWN_SKILL', `${quote(skill)} is not a skill of ${listed(assignments)}`]
  return undefined
}

/** The claims of one import share their skill and tier. */
export async function planRegistration(
  client: Client,
  claims: ImportedClaim[],
  publisher: Publisher,
): Promise<Registration> {
  const caller = await client.whoami()
  const issuer = issuerFor(caller, publisher.issuer)
  const wanted = new Set([issuer, ...claims.map((claim) => claim.delegate_id)])
  const parties = new Map<string, Principal>()
  for await (const { principals } of pages(client.listPrincipals, { limit: LIMITS.pageItems })) {
    for (const party of principals) if (wanted.has(party.id)) parties.set(party.id, party)
  }
  const known = parties.get(issuer)
  if (known) checkIssuer(known, publisher.signer)

  const first = claims[0] as ImportedClaim
  const registration: Registration = {
    issuer,
    accreditation: widened(known?.accreditation, first),
    isNewIssuer: !known,
    newDelegates: new Map(),
    assignments: new Set(),
    parties,
    claims: [],
  }
  for (const own of groupsBy(claims, (claim) => claim.delegate_id)) addDelegate(registration, own)
  const missing = whatIsMissing(registration, first)
  if (missing && !(publisher.register && caller.role === 'admin')) {
    fail(missing[0], `${missing[1]}: check the spelling, or add what is missing with --register and an admin's key`)
  }
  return registration
}
