// Takes an import back. Each write looks at what is left to do, so an undo can be repeated and resumed.
import type { Addition } from '../../../protocol/routes/imports.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import type { EntryBody } from '../../../protocol/stored/entries.ts'
import { faultOf, standingInPlaceOf } from '../../../state/attestations/attestations.ts'
import { Draft } from '../../../state/draft.ts'
import { requireAttestation } from '../../../state/evidence-checks.ts'
import { narrowed } from '../../../state/parties/accreditation.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { Issuer, Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { maySeeParty } from '../../access/access.ts'
import { Call } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { yieldToEventLoop } from '../../scheduling/slices.ts'
import type { Findings, Import } from './finding.ts'
import type { Mark, Part } from './marks.ts'
import { Usage } from './usage.ts'

type Undone = Reply<'undoImport'>
type Append = (...entry: Parameters<Transaction['append']>) => unknown

/** Other parties' writes go on between writes of this size. */
const ITEMS_PER_WRITE = 500

/** Runs `step` on each slice of `items`, in a write of its own. A dry run reads the live state, and appends nothing. */
async function inWrites<T, R>(
  { registry, caller }: Call,
  isDryRun: boolean,
  items: T[],
  step: (state: State, slice: T[], append: Append) => R,
): Promise<R[]> {
  // The request's idempotency key is for its answer, and so these writes go without it.
  const writer = new Call(registry, caller)
  const results: R[] = []
  for (let from = 0; from < items.length; from += ITEMS_PER_WRITE) {
    const slice = items.slice(from, from + ITEMS_PER_WRITE)
    const apply = (transaction: Transaction): R => step(transaction.state, slice, transaction.append.bind(transaction))
    if (isDryRun) results.push(await yieldToEventLoop().then(() => step(registry.state, slice, () => {})))
    else results.push(await writer.write(apply, { weight: slice.length }))
  }
  return results
}

type Counts = Pick<Undone, 'revoked' | 'restored' | 'superseded'>

function revoke(state: State, ids: string[], log: (entry: EntryBody) => void): Counts {
  const sound = ids.map((id) => requireAttestation(state, id)).filter(({ revoked }) => revoked === undefined)
  const standing = sound.filter((one) => standingInPlaceOf(state, one)?.id === one.id)
  const after = new Draft(state)
  for (const one of sound) after.attestations(one.skill).set(one.id, { ...one, revoked: state.size })
  const restored = standing
    .map((one) => standingInPlaceOf(after, one))
    .filter((one) => one && !faultOf(after, one, state.at))
  for (const { id, issuer, delegate_id, skill } of sound) {
    log({ kind: 'revocation', attestation_id: id, issuer, delegate_id, skill })
  }
  return { revoked: sound.length, restored: restored.length, superseded: sound.length - standing.length }
}

function additionOf({ id, role }: Party, part: Part, { skill, claim_type }: Import): Addition {
  const isIssuer = role === 'issuer'
  if (part === 'party') return { what: isIssuer ? 'issuer' : 'delegate', id }
  return { what: isIssuer ? 'accreditation' : 'skill', id, name: part === 'tier' ? claim_type : skill }
}

function removalOf(party: Party, parts: Part[], { skill, claim_type }: Import): EntryBody {
  const { id } = party
  if (parts.includes('party')) return { kind: 'status', id, status: 'removed' }
  if (party.role === 'delegate') {
    return { kind: 'amendment', id, skills: party.assigned_skills?.filter((name) => name !== skill) }
  }
  let { accreditation } = party as Issuer
  if (parts.includes('skill')) accreditation = narrowed(accreditation, 'skill', skill)
  if (parts.includes('tier')) accreditation = narrowed(accreditation, 'tier', claim_type)
  return { kind: 'amendment', id, accreditation }
}

export async function undo(
  call: Call,
  findings: Findings,
  found: Import,
  request: Input<'undoImport'>,
): Promise<Undone> {
  const { registry, caller } = call
  const { id, issuer, skill, claim_type, attestations, additions } = found
  const { dry_run = false, reason = `the import ${id} was taken back` } = request
  const revocations = await inWrites(call, dry_run, attestations, (state, ids, append) =>
    revoke(state, ids, (entry) => append(entry, { reason, undoes: id })),
  )

  const usage = caller.role === 'admin' ? await Usage.read(registry, findings, found) : undefined
  const removals = await inWrites(call, dry_run, [...additions], (state, slice, append) => {
    const outcome: Pick<Undone, 'removed' | 'kept'> = { removed: [], kept: [] }
    for (const [partyId, parts] of slice) {
      const party = requireParty(state, partyId)
      if (party.status === 'removed' || !maySeeParty(state, caller, party)) continue
      const reasons = new Map(
        [...parts.keys()].map((part) => [
          part,
          usage ? usage.reasonToKeep(state, party, part) : 'only an admin can remove it',
        ]),
      )
      const removed = [...parts.keys()].filter((part) => reasons.get(part) === undefined)
      for (const [part, why] of reasons) {
        // What goes or stays with its party, for the same reason, is not listed again.
        if (part !== 'party' && parts.has('party') && why === reasons.get('party')) continue
        const addition = additionOf(party, part, found)
        if (why === undefined) outcome.removed.push(addition)
        else outcome.kept.push({ ...addition, reason: why })
      }
      const mark: Mark = { id, issuer, skill, claim_type, removed, entries: 1 }
      if (removed.length > 0) append(removalOf(party, removed, found), { reason, import: mark })
    }
    return outcome
  })

  const total = (count: keyof Counts): number => revocations.reduce((sum, slice) => sum + slice[count], 0)
  return {
    id,
    issuer,
    skill,
    dry_run,
    revoked: total('revoked'),
    already_revoked: attestations.length - total('revoked'),
    restored: total('restored'),
    superseded: total('superseded'),
    removed: removals.flatMap(({ removed }) => removed),
    kept: removals.flatMap(({ kept }) => kept),
  }
}
