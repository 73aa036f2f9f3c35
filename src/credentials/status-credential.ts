// Reading a status list that someone else signed: who signed it, which list it is, and how long it may be relied on.
import { z } from 'zod'
import { fail, quote } from '../protocol/errors.ts'
import { LIMITS, STATUS_LIMITS } from '../protocol/limits.ts'
import { parse } from '../protocol/parse.ts'
import { DAY_MS, optionalInstant, Time, toTime } from '../protocol/values.ts'
import { BASE_CONTEXT, checkMediaTypes, Envelope, refuse, toList } from './data-model.ts'
import { checkSignature, parseJws } from './jws.ts'
import { DID_KEY_PREFIX, didKeyToJwk } from './keys.ts'
import { addressesOf } from './status-entries.ts'
import { decodeList, STATUS_LIST_TTL_MS } from './status-list.ts'

const LIST_TYPE = 'BitstringStatusListCredential'
/** A `ttl` is brought within these, so that a relay can keep up, and an issuer's mistake cannot hide a revocation for long. */
const TTL_MS = { least: 120_000, most: 3_600_000 }
/** Bounds the work for a list that names its issuer but not its key. */
const KEYS_TRIED = 32

const ListCredential = Envelope.extend({
  id: z.string().optional(),
  validFrom: Time.optional(),
  credentialSubject: z.object({
    id: z.string().optional(),
    type: z.literal('BitstringStatusList'),
    statusPurpose: z.union([z.string().max(100), z.array(z.string().max(100)).max(10)]),
    encodedList: z.string(),
    ttl: z.number().min(0).optional(),
  }),
})

/** A list that has been verified. Times are milliseconds since 1970. */
export interface StatusList {
  /** The DID of the key that signed it. */
  signer: string
  purposes: string[]
  encoded: string
  issued_at?: number
  valid_until?: number
  ttl: number
}

/** An issuer's id, and the DIDs of the keys that may sign a list for it, oldest first. */
export interface ListSigners {
  issuer: string
  dids: readonly string[]
}

function readList(jws: string): { credential: z.infer<typeof ListCredential>; kid?: string; id: string } {
  if (/^[{<]/.test(jws))
    refuse('it is JSON or a web page, and only a list signed as a JWS (application/vc+jwt) is read')
  const { header, payload } = parseJws(jws, STATUS_LIMITS.listBytes)
  checkMediaTypes(header)
  const credential = parse(ListCredential, payload, 'the status list', 'INVALID_CREDENTIAL')
  if (credential['@context'][0] !== BASE_CONTEXT) refuse(`@context must begin with "${BASE_CONTEXT}"`)
  if (!toList(credential.type).includes(LIST_TYPE)) refuse(`type must include "${LIST_TYPE}"`)
  // Without its address under the signature, any other list of the same issuer could stand in for it.
  const id =
    credential.id ?? credential.credentialSubject.id?.split('#')[0] ?? refuse('it has no id to give its address')
  return { credential, kid: header.kid, id }
}

/** The address that a list gives as its own. Nothing is verified. */
export const idOfList = (jws: string): string => readList(jws).id

async function signerOf(jws: string, named: string, kid: string | undefined, signers: ListSigners): Promise<string> {
  const { issuer, dids } = signers
  if (named !== issuer && !dids.includes(named)) {
    fail('UNKNOWN_KEY', `it is from ${quote(named)}, which is not a key that may sign this list for ${quote(issuer)}`)
  }
  const hinted = named.startsWith(DID_KEY_PREFIX) ? named : (kid?.split('#')[0] ?? '')
  for (const did of dids.includes(hinted) ? [hinted] : dids.slice(-KEYS_TRIED)) {
    if (await checkSignature(jws, didKeyToJwk(did))) return did
  }
  return fail('BAD_SIGNATURE', `its signature does not match a key that may sign this list for ${quote(issuer)}`)
}

const inMs = (seconds: number | undefined): number | undefined => seconds && Math.floor(seconds * 1000)
const known = (...times: (number | undefined)[]): number[] => times.filter((time) => time !== undefined)

/** Verifies that `jws` is the list at `url`, from one of `signers`. Nothing is inflated until its signature has passed. */
export async function openStatusList(jws: string, url: string, signers: ListSigners, now: number): Promise<StatusList> {
  const { credential, kid, id } = readList(jws)
  const { issuer, validFrom, validUntil, iat, nbf, exp, credentialSubject: subject } = credential
  const signer = await signerOf(jws, typeof issuer === 'string' ? issuer : issuer.id, kid, signers)
  if (!addressesOf(url, signer).includes(id)) refuse(`it is another list, whose id is ${quote(id)}`)
  const starts = known(optionalInstant(validFrom), inMs(iat), inMs(nbf))
  const ends = known(optionalInstant(validUntil), inMs(exp))
  const issued_at = starts.length > 0 ? Math.max(...starts) : undefined
  if (issued_at !== undefined && issued_at > now + LIMITS.clockSkewMs) {
    fail('CREDENTIAL_NOT_YET_VALID', `it is dated ${toTime(issued_at)}, and it is now ${toTime(now)}: check the clocks`)
  }
  decodeList(subject.encodedList)
  return {
    signer,
    purposes: toList(subject.statusPurpose),
    encoded: subject.encodedList,
    issued_at,
    valid_until: ends.length > 0 ? Math.min(...ends) : undefined,
    ttl: Math.min(Math.max(Math.floor(subject.ttl ?? STATUS_LIST_TTL_MS), TTL_MS.least), TTL_MS.most),
  }
}

/**
 * When a list stops being fresh. One that has just come from its own address is current, however long ago it last
 * changed. Any other copy may have been kept to hide a revocation, so it goes by the date that it was signed with.
 */
export function freshUntil(list: StatusList, now: number, wasFetched: boolean): number {
  const end = Math.min(list.valid_until ?? Infinity, now + list.ttl)
  return wasFetched ? end : Math.min(end, (list.issued_at ?? 0) + DAY_MS)
}
