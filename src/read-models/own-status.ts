// Completes a verdict with the credential's own status lists, which the caller has or can fetch.
import {
  checkStatus,
  type FoundList,
  type KnownList,
  UNCHECKED,
  uncheckedNote,
  type When,
} from '../credentials/status-check.ts'
import { freshUntil, idOfList, type ListSigners, openStatusList } from '../credentials/status-credential.ts'
import { addressesOf, statusEntriesOf } from '../credentials/status-entries.ts'
import { LdpError } from '../protocol/errors.ts'
import type { Verification } from '../protocol/routes/evidence.ts'

export interface ListSource {
  /** Signed lists that are at hand. One that a credential names is used in place of fetching it. */
  lists?: string[]
  /** Gives the text at an address that a credential's author chose, or throws. */
  fetchList?: (url: string) => Promise<string>
}

interface Obtained {
  list: KnownList
  jws: string
  fetched: boolean
}

type Verdict = Pick<Verification, 'valid' | 'error' | 'checks' | 'issuer' | 'payload' | 'status_signers'> & {
  notes?: string[]
}

/** Undefined unless the credential's signature has passed, with a key that is trusted to say where its list is. */
export const signersIn = ({ issuer, status_signers }: Verdict): ListSigners | undefined =>
  issuer === undefined || !status_signers ? undefined : { issuer, dids: status_signers }

/** The verified list for `url`, or why there is none. */
export async function obtainList(
  url: string,
  signers: ListSigners,
  { lists = [], fetchList }: ListSource,
  now: number,
): Promise<Obtained | string> {
  const open = async (jws: string, fetched: boolean): Promise<Obtained> => {
    const list = await openStatusList(jws, url, signers, now)
    return { list: { ...list, fresh_until: freshUntil(list, now, fetched) }, jws, fetched }
  }
  if (signers.dids.length === 0) return 'every key that could sign it has been declared compromised'
  const addresses = addressesOf(url, signers.dids[0] as string)
  try {
    const copies = lists.map((text) => text.trim()).filter((jws) => addresses.includes(idOfList(jws)))
    const opened = await Promise.all(copies.map((jws) => open(jws, false)))
    const [latest] = opened.sort((a, b) => (b.list.issued_at ?? 0) - (a.list.issued_at ?? 0))
    if (latest || !fetchList) return latest ?? 'it was neither given nor fetched'
    return await fromEitherAddress(addresses, async (address) => {
      const text = await fetchList(address).catch((cause) => {
        throw new LdpError({ code: 'UNREACHABLE', category: 'transport', message: cause.message })
      })
      return open(text.trim(), true)
    })
  } catch (error) {
    if (!(error instanceof LdpError)) throw error
    return error.message
  }
}

/** The second of `addressesOf` is tried only if the list at the first is another party's. */
export async function fromEitherAddress<T>(
  [first, second]: string[],
  use: (address: string) => Promise<T>,
): Promise<T> {
  try {
    return await use(first as string)
  } catch (error) {
    if (second === undefined || !(error instanceof LdpError) || error.code !== 'UNKNOWN_KEY') throw error
    return use(second).catch(() => Promise.reject(error))
  }
}

export const listIn = (obtained: Obtained | string): FoundList =>
  typeof obtained === 'string' ? obtained : obtained.list

export const isUnchecked = ({ checks }: Verdict): boolean =>
  checks.some(({ check, result }) => check === 'revocation' && result === 'not_checked')

/**
 * The verdict of a registry or of `verifyOffline`, with its check of revocation made from the credential's own lists.
 * Nothing is fetched for a credential that is already invalid. A list that cannot be used leaves the verdict as it was.
 */
export async function checkStatusLists<V extends Verdict>(
  verdict: V,
  options: ListSource & When,
): Promise<V & Verdict> {
  const signers = verdict.valid ? signersIn(verdict) : undefined
  const entries = signers ? statusEntriesOf(verdict.payload?.credentialStatus) : []
  if (!signers || entries.length === 0) return verdict
  const find = async (url: string): Promise<FoundList> => listIn(await obtainList(url, signers, options, options.now))
  const finding = await checkStatus(entries, find, options)
  const notes = verdict.notes?.filter((note) => !note.startsWith(UNCHECKED)) ?? []
  if (finding.result === 'not_checked') {
    const held = `The registry's fresh copy of its status list was relied on, because ${finding.reason}.`
    return { ...verdict, notes: [...notes, isUnchecked(verdict) ? uncheckedNote(finding.reason) : held] }
  }
  const checks = verdict.checks.map((one) => (one.check === 'revocation' ? { ...one, result: finding.result } : one))
  const refusal = finding.result === 'failed' && { valid: false, error: finding.error.toJSON() }
  return { ...verdict, ...refusal, checks, notes }
}
