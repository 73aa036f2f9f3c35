// Checks credentials against their own status lists before they are submitted.
import type { Client } from '../../../client/client.ts'
import type { Credential } from '../../../credentials/attestation.ts'
import { checkStatus, type FoundList } from '../../../credentials/status-check.ts'
import type { ListSigners } from '../../../credentials/status-credential.ts'
import { statusEntriesOf } from '../../../credentials/status-entries.ts'
import { LdpError, type LdpErrorBody } from '../../../protocol/errors.ts'
import type { Verification } from '../../../protocol/routes/evidence.ts'
import { isUnchecked, type ListSource, listIn, obtainList, signersIn } from '../../../read-models/own-status.ts'
import { note } from '../../output.ts'
import { uncheckedError } from '../../status-options.ts'

export type Candidate = Pick<Credential, 'jws' | 'issuer' | 'kid' | 'status'>

export class SubmissionStatus {
  readonly #client: Client
  readonly #source: ListSource
  readonly #allowsUnchecked: boolean
  /** A list that was fresh when it was fetched serves the whole run. */
  readonly #startedAt = Date.now()
  /** By key and lists. One valid credential vouches for its lists' addresses, and the registry verifies the others. */
  readonly #verdicts = new Map<string, Verification>()
  readonly #lists = new Map<string, FoundList>()

  constructor(client: Client, source: ListSource, allowsUnchecked: boolean) {
    this.#client = client
    this.#source = source
    this.#allowsUnchecked = allowsUnchecked
  }

  /** Why the credential must not be submitted, if it must not. */
  async refusalOf({ jws, issuer, kid, status }: Candidate): Promise<LdpErrorBody | undefined> {
    const entries = statusEntriesOf(status)
    if (entries.length === 0) return undefined
    const group = JSON.stringify([issuer, kid, entries.map((entry) => typeof entry !== 'string' && entry.url)])
    const verdict = this.#verdicts.get(group) ?? (await this.#client.verify({ jws }))
    const signers = signersIn(verdict)
    // A correctly signed credential with no signers is one of this registry's own, which it already has.
    if (!signers) return verdict.key_status === undefined ? verdict.error : undefined
    if (!verdict.valid) return verdict.error
    this.#verdicts.set(group, verdict)
    const finding = await checkStatus(entries, (url) => this.#find(url, signers), { now: this.#startedAt })
    if (finding.result === 'failed') return finding.error.toJSON()
    if (finding.result === 'passed' || this.#allowsUnchecked) return undefined
    // The registry's own fresh copy will do.
    const own = isUnchecked(verdict) ? verdict : await this.#client.verify({ jws })
    return own.error ?? (isUnchecked(own) ? uncheckedError(finding.reason).toJSON() : undefined)
  }

  async #find(url: string, signers: ListSigners): Promise<FoundList> {
    const name = `${signers.dids[0]} ${url}`
    const known = this.#lists.get(name)
    if (known !== undefined) return known
    const obtained = await obtainList(url, signers, this.#source, Date.now())
    this.#lists.set(name, listIn(obtained))
    if (typeof obtained !== 'string') await this.#handOver(signers.issuer, url, obtained)
    return listIn(obtained)
  }

  /** With the list, the registry can check these credentials itself, and revoke those that it logged earlier. */
  async #handOver(issuer: string, url: string, { jws, fetched }: { jws: string; fetched: boolean }): Promise<void> {
    try {
      const { revoked } = await this.#client.holdStatusList({ issuer, url, jws, fetched })
      if (revoked > 0) note(`${url} revokes ${revoked} of the credentials that were already logged.`)
    } catch (error) {
      if (!(error instanceof LdpError) || error.retryable) throw error
      note(`The registry did not take the status list at ${url}: ${error.message}`)
    }
  }
}
