// Checks a whole file of observations against the registry, and then sends it in batches.
import type { Client } from '../../client/client.ts'
import { fail, type LdpError, quote } from '../../protocol/errors.ts'
import { LIMITS } from '../../protocol/limits.ts'
import type { Observation, ObservationCounts } from '../../protocol/routes/evidence.ts'
import type { Reply } from '../../protocol/routes/index.ts'
import { decisionIndex } from '../../protocol/stored/entries.ts'
import { observationNotes } from '../../protocol/text/notes.ts'
import { plural } from '../../protocol/text/words.ts'
import { refuse, reword } from '../errors.ts'
import { inParallel } from '../parallel.ts'
import type { EachObservation } from './read.ts'

/** Half of what a request may hold, so that the observation which fills a batch still fits. */
const BATCH_BYTES = LIMITS.bodyBytes / 2

const sizeOf = (observation: Observation): number => Buffer.byteLength(JSON.stringify(observation))

/** The registry also takes reports on a skill that a delegate has dropped, which only its history shows. */
async function hadSkill(client: Client, id: string, skill: string): Promise<boolean> {
  try {
    return (await client.delegateHistory({ id, skill, limit: 1, proofs: false })).entries.length > 0
  } catch (error) {
    if ((error as LdpError).code === 'UNKNOWN_SKILL') return false
    // A delegate may not read another's history, so the registry will have to say.
    if ((error as LdpError).code === 'FORBIDDEN') return true
    throw error
  }
}

async function checkDelegate(client: Client, id: string, firstPlaces: Map<string, string>): Promise<void> {
  const [first = ''] = firstPlaces.values()
  const { capabilities } = await client.getCard({ id }).catch((error) => reword(error, (cause) => `${first}: ${cause}`))
  for (const [skill, place] of firstPlaces) {
    if (capabilities.some(({ name }) => name === skill) || (await hadSkill(client, id, skill))) continue
    fail('UNKNOWN_SKILL', `${place}: ${quote(id)} has no skill ${quote(skill)}: correct it, or have an admin assign it`)
  }
}

/** Returns how many there are. Memory grows with the delegates and skills, and not with the rows. */
export async function checkObservations(
  client: Client,
  each: EachObservation,
  onProgress: (checked: number) => void,
): Promise<number> {
  const { log_size } = await client.health()
  const named = new Map<string, Map<string, string>>()
  let count = 0
  await each((observation, place) => {
    const { delegate_id, skill, decision_id } = observation
    if (decision_id !== undefined && (decisionIndex(decision_id) ?? log_size) >= log_size) {
      fail('NOT_FOUND', `${place}: no decision has the id ${quote(decision_id)}`)
    }
    if ((observation.provenance || observation.error) && sizeOf(observation) >= BATCH_BYTES) {
      fail('TOO_LARGE', `${place}: it is over the limit of ${BATCH_BYTES} bytes: leave out the task's output`)
    }
    const skills = named.get(delegate_id) ?? new Map<string, string>()
    if (!skills.has(skill)) named.set(delegate_id, skills.set(skill, place))
    onProgress(++count)
  })
  if (count === 0) refuse('it holds no observation')
  await inParallel([...named], ([id, skills]) => checkDelegate(client, id, skills))
  return count
}

/** What a whole file came to. Its notes say what the counts of each reply do. */
export type Sent = Omit<Reply<'observe'>, 'counts'>

function addReply(total: Sent, counts: ObservationCounts, reply: Reply<'observe'>): void {
  for (const name of ['accepted', 'duplicates', 'replaced', 'self_claimed'] as const) total[name] += reply[name]
  const { violations, ...figures } = reply.counts
  for (const name of Object.keys(figures) as (keyof typeof figures)[]) counts[name] += figures[name]
  counts.violations = [...new Set([...counts.violations, ...violations])]
  total.log_index = reply.log_index
  total.notes = observationNotes(counts, total.self_claimed)
}

/** Words a batch's refusal by the place in the file of the row at fault, and says what had gone in before it. */
export function refuseBatch(
  error: unknown,
  places: string[],
  before: Pick<Sent, 'accepted' | 'duplicates'>,
  noun: string,
): never {
  const sent = before.accepted + before.duplicates
  const rest = sent > 0 ? `. The first ${plural(sent, noun)} went in, and will not count twice` : ''
  return reword(error, (cause, item) => (item ? `${places[item.position]}: ${item.reason}` : cause) + rest)
}

/** One batch at a time, since a later report of a task replaces an earlier one. */
export async function sendObservations(
  client: Client,
  each: EachObservation,
  onProgress: (sent: number) => void,
): Promise<Sent> {
  const total: Sent = { accepted: 0, duplicates: 0, replaced: 0, self_claimed: 0, log_index: 0, notes: [] }
  const counts = { broke_contract: 0, violations: [], assumed_late: 0, ungraded: 0, fallbacks: 0, undeclared: 0 }
  let batch = { observations: [] as Observation[], places: [] as string[], bytes: 0 }

  async function send(): Promise<void> {
    const { observations, places } = batch
    batch = { observations: [], places: [], bytes: 0 }
    const reply = await client
      .observe({ observations })
      .catch((error) => refuseBatch(error, places, total, 'observation'))
    addReply(total, counts, reply)
    onProgress(total.accepted + total.duplicates)
  }

  await each((observation, place) => {
    batch.observations.push(observation)
    batch.places.push(place)
    batch.bytes += sizeOf(observation) + 1
    return batch.observations.length === LIMITS.batchItems || batch.bytes >= BATCH_BYTES ? send() : undefined
  })
  if (batch.observations.length > 0) await send()
  return total
}
