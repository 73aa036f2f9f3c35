// Sends claims to a registry. Every check comes before the first write, and each step is safe to repeat.
import type { Client } from '../../client/client.ts'
import { checkTimes } from '../../credentials/attestation.ts'
import { fail, LdpError, quote, within } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Entered } from '../../protocol/routes/evidence.ts'
import type { Claim } from '../../protocol/stored/claims.ts'
import { supersededNote } from '../../protocol/text/notes.ts'
import { optionalInstant } from '../../protocol/values.ts'
import type { ImportedClaim } from '../claims/build.ts'
import { listed, reword } from '../errors.ts'
import { inParallel } from '../parallel.ts'
import { type Duplicate, findDuplicates } from './duplicates.ts'
import { signClaim, submitEach } from './own-key.ts'
import { type Publisher, planRegistration, type Registration, type VersionedClaim } from './registration.ts'
import { type ResultOptions, ResultPacker, type Submission, withoutResults } from './task-results.ts'

export interface PublishOptions extends Publisher, ResultOptions {
  /** Sign again what was revoked or superseded. */
  reissue?: boolean
  onProgress?: (step: 'Registering' | 'Attesting', done: number, total: number) => void
}

type Outcome = Duplicate | { outcome: 'attested'; id: string }
type Kept = Pick<Entered, 'id' | 'superseded_by' | 'notes'>

export interface Publication {
  issuer: string
  attested: number
  unchanged: number
  held_back: number
  registered: { issuer: boolean; accreditation: boolean; delegates: number; skills: number }
  claims: (VersionedClaim & Outcome)[]
  notes: string[]
}

function checkClaim(claim: ImportedClaim, now: number): void {
  checkTimes({ claim: { valid_from: optionalInstant(claim.valid_from) ?? now } as Claim }, now)
  // Leaves room for base64 and the credential's other fields.
  if (Buffer.byteLength(JSON.stringify(withoutResults(claim))) > LIMITS.credentialBytes * 0.7) {
    fail('TOO_LARGE', 'its evidence would not fit in a credential: import fewer files at once')
  }
}

async function register(client: Client, registration: Registration, options: PublishOptions): Promise<void> {
  const { issuer: id, isNewIssuer, accreditation, newDelegates, assignments } = registration
  if (isNewIssuer) await client.enrol({ id, role: 'issuer', accreditation, public_jwk: options.signer?.jwk })
  else if (accreditation) await client.amend({ id, accreditation })
  let done = 0
  await inParallel([...assignments], async ([delegate_id, skills]) => {
    const model_version = newDelegates.get(delegate_id)
    if (model_version) await client.putCard({ delegate_id, model_version, capabilities: [] })
    // Assigned, and not put on the card, so that the skill outlasts the card that the delegate publishes later.
    await client.amend({ id: delegate_id, skills })
    options.onProgress?.('Registering', ++done, assignments.size)
  })
}

async function attest(
  client: Client,
  issuer: string,
  claims: VersionedClaim[],
  { signer, onProgress }: PublishOptions,
  packer: ResultPacker,
): Promise<Map<VersionedClaim, Kept>> {
  const entered = new Map<VersionedClaim, Kept>()
  const keep = (claim: VersionedClaim, { id, superseded_by, notes }: Kept): void => {
    entered.set(claim, { id, superseded_by, notes })
    onProgress?.('Attesting', entered.size, claims.length)
  }
  if (!signer)
    await inParallel(claims, async (claim) => keep(claim, await client.attest({ issuer, ...packer.pack(claim) })))
  else {
    const signed = (claim: VersionedClaim): Submission => {
      const packed = packer.pack(claim)
      return { jws: signClaim(signer, packed), task_results: packed.task_results }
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
}

/** Each remark once, with the delegates that it is about. */
function notesOn(repeats: Map<VersionedClaim, Duplicate>, entered: Map<VersionedClaim, Kept>): string[] {
  const remarks = new Map<string, string[]>()
  const remark = (text: string, { delegate_id }: VersionedClaim): void => {
    if (!remarks.get(text)?.push(delegate_id)) remarks.set(text, [delegate_id])
  }
  for (const [claim, { outcome }] of repeats) {
    if (outcome !== 'unchanged') remark(`This claim ${NOT_REISSUED[outcome]}. To sign it again, pass --reissue.`, claim)
  }
  for (const [claim, { notes, superseded_by }] of entered) {
    // Each claim has its own successor, so one remark can cover them all only if it names none.
    for (const text of notes) remark(text === supersededNote(superseded_by) ? supersededNote() : text, claim)
  }
  return [...remarks].map(([text, ids]) => `${listed(ids)}: ${text}`)
}

export async function publish(
  client: Client,
  imported: ImportedClaim[],
  options: PublishOptions,
): Promise<Publication> {
  for (const claim of imported) within(quote(claim.delegate_id), () => checkClaim(claim, Date.now()))
  const registration = await planRegistration(client, imported, options)
  const { issuer, claims, isNewIssuer, accreditation, newDelegates, assignments } = registration
  const found = await findDuplicates(client, registration, options)
  const repeats = new Map([...found].filter(([, { outcome }]) => outcome === 'unchanged' || !options.reissue))
  const fresh = claims.filter((claim) => !repeats.has(claim))

  const packer = new ResultPacker(options)
  const entered = await register(client, registration, options)
    .then(() => attest(client, issuer, fresh, options, packer))
    .catch((error) => reword(error, (cause) => `${cause}. Run the import again, and it adds only what is not in yet`))
  const unchanged = [...repeats.values()].filter(({ outcome }) => outcome === 'unchanged').length
  return {
    issuer,
    attested: entered.size,
    unchanged,
    held_back: repeats.size - unchanged,
    registered: {
      issuer: isNewIssuer,
      accreditation: accreditation !== undefined,
      delegates: newDelegates.size,
      skills: assignments.size - newDelegates.size,
    },
    claims: claims.map((claim) => ({
      ...withoutResults(claim),
      ...(repeats.get(claim) ?? { outcome: 'attested', id: (entered.get(claim) as Kept).id }),
    })),
    notes: [...notesOn(repeats, entered), ...packer.notes],
  }
}
