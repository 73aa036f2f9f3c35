// Sends claims to a registry. Every check comes before the first write, and each step is safe to repeat.
import { createHash } from 'node:crypto'
import type { Client } from '../../client/client.ts'
import { LdpError, quote } from '../../protocol/errors.ts'
import type { Entered } from '../../protocol/routes/evidence.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { supersededNote } from '../../protocol/text/notes.ts'
import { remembered } from '../../ranking/collections.ts'
import { listed, reword } from '../errors.ts'
import { batchesOf } from './batches.ts'
import { type Duplicate, findDuplicates } from './duplicates.ts'
import { signClaim, submitEach } from './own-key.ts'
import {
  type DatedClaim,
  type Publisher,
  planRegistration,
  type Registration,
  type VersionedClaim,
} from './registration.ts'
import { type ResultOptions, ResultPacker, type Submission, withoutResults } from './task-results.ts'

export interface PublishOptions extends Publisher, ResultOptions {
  /** Sign again what was revoked, superseded or has expired. */
  reissue?: boolean
  onProgress?: (step: 'Registering' | 'Attesting', done: number, total: number) => void
}

type Outcome = Duplicate | { outcome: 'attested'; id: string }
type Kept = Pick<Entered, 'id' | 'superseded_by' | 'notes'>

const ID_LENGTH = 12

export interface Publication {
  /** Absent, like `undo`, if the import wrote nothing. */
  import_id?: string
  /** The command that takes it back. */
  undo?: string
  issuer: string
  attested: number
  unchanged: number
  held_back: number
  registered: { issuer: boolean; accreditation: boolean; delegates: number; skills: number }
  claims: (VersionedClaim & Outcome)[]
  notes: string[]
}

/** The same claims always get the same id, so an import that is interrupted and run again is undone as one. */
function importId(issuer: string, claims: DatedClaim[], { reissue, publishResults }: PublishOptions): string {
  const hash = createHash('sha256').update(JSON.stringify([issuer, !!reissue, !!publishResults]))
  for (const claim of claims) {
    const evidence = claim.evidence.map(({ name: _, ...file }) => file)
    hash.update(JSON.stringify({ ...withoutResults(claim), evidence }))
  }
  return hash.digest('hex').slice(0, ID_LENGTH)
}

async function register(
  client: Client,
  id: string,
  registration: Registration,
  options: PublishOptions,
): Promise<void> {
  const { issuer, accreditation, newDelegates, assignments, claims } = registration
  const { skill, claim_type } = claims[0] as VersionedClaim
  const scope = { id, issuer, skill, claim_type, public_jwk: options.signer?.jwk }
  if (accreditation && assignments.size === 0) await client.registerImport({ ...scope, delegates: [] })
  let done = 0
  for (const { bodies: delegates } of batchesOf([...assignments], (id) => ({
    id,
    model_version: newDelegates.get(id),
  }))) {
    await client.registerImport({ ...scope, delegates })
    done += delegates.length
    options.onProgress?.('Registering', done, assignments.size)
  }
}

async function attest(
  client: Client,
  { issuer, import_id }: { issuer: string; import_id: string },
  claims: VersionedClaim[],
  { signer, onProgress }: PublishOptions,
  packer: ResultPacker,
): Promise<Map<VersionedClaim, Kept>> {
  const entered = new Map<VersionedClaim, Kept>()
  const keep = (claim: VersionedClaim, { id, superseded_by, notes }: Kept): void => {
    entered.set(claim, { id, superseded_by, notes })
    onProgress?.('Attesting', entered.size, claims.length)
  }
  const packed = (claim: VersionedClaim): Input<'attest'> & { task_results?: string } =>
    packer.pack({ ...claim, evidence: claim.evidence.map((file) => ({ ...file, import_id })) })
  if (!signer) {
    for (const batch of batchesOf(claims, (claim) => ({ issuer, ...packed(claim) }))) {
      const { attestations } = await client
        .attestBatch({ claims: batch.bodies })
        .catch((error) =>
          reword(error, (cause, item) =>
            item ? `${quote(batch.items[item.position]?.delegate_id)}: ${item.reason}` : cause,
          ),
        )
      for (const [at, result] of attestations.entries()) keep(batch.items[at] as VersionedClaim, result)
    }
  } else {
    const signed = (claim: VersionedClaim): Submission => {
      const body = packed(claim)
      return { jws: signClaim(signer, body), task_results: body.task_results }
    }
    for await (const [claim, result] of submitEach(client, claims, signed)) {
      if ('error' in result) throw new LdpError(result.error)
      keep(claim, result)
    }
  }
  return entered
}

const NOT_REISSUED = {
  revoked: 'was revoked, and is not brought back',
  superseded: 'was imported before and has been superseded since',
  expired: 'was imported before and has expired since',
}

/** Each remark once, with the delegates that it is about. */
function notesOn(duplicates: Map<VersionedClaim, Duplicate>, entered: Map<VersionedClaim, Kept>): string[] {
  const remarks = new Map<string, string[]>()
  const remark = (text: string, { delegate_id }: VersionedClaim): void => {
    remembered(remarks, text, () => []).push(delegate_id)
  }
  for (const [claim, { outcome }] of duplicates) {
    if (outcome !== 'unchanged') remark(`This claim ${NOT_REISSUED[outcome]}. To sign it again, pass --reissue.`, claim)
  }
  for (const [claim, { notes, superseded_by }] of entered) {
    // Each claim has its own successor, so one remark can cover them all only if it names none.
    for (const text of notes) remark(text === supersededNote(superseded_by) ? supersededNote() : text, claim)
  }
  return [...remarks].map(([text, ids]) => `${listed(ids)}: ${text}`)
}

export async function publish(client: Client, imported: DatedClaim[], options: PublishOptions): Promise<Publication> {
  const registration = await planRegistration(client, imported, options)
  const { issuer, claims, isNewIssuer, accreditation, newDelegates, assignments } = registration
  const found = await findDuplicates(client, registration, options)
  const duplicates = new Map([...found].filter(([, { outcome }]) => outcome === 'unchanged' || !options.reissue))
  const fresh = claims.filter((claim) => !duplicates.has(claim))

  const packer = new ResultPacker(options)
  const import_id = importId(issuer, imported, options)
  const undo = `vouchlog undo-import ${import_id}`
  const advice = `Run the import again, and it adds only what is not in yet; or take it back with \`${undo}\``
  const entered = await register(client, import_id, registration, options)
    .then(() => attest(client, { issuer, import_id }, fresh, options, packer))
    .catch((error) => reword(error, (cause) => `${cause}. ${advice}`))
  const unchanged = [...duplicates.values()].filter(({ outcome }) => outcome === 'unchanged').length
  return {
    ...((entered.size + assignments.size > 0 || accreditation) && { import_id, undo }),
    issuer,
    attested: entered.size,
    unchanged,
    held_back: duplicates.size - unchanged,
    registered: {
      issuer: isNewIssuer,
      accreditation: accreditation !== undefined,
      delegates: newDelegates.size,
      skills: assignments.size - newDelegates.size,
    },
    claims: claims.map((claim) => ({
      ...withoutResults(claim),
      ...(duplicates.get(claim) ?? { outcome: 'attested', id: (entered.get(claim) as Kept).id }),
    })),
    notes: [...notesOn(duplicates, entered), ...packer.notes],
  }
}
