// What a write would change. Its own handler runs, and the states before and after it are compared.
import { parse } from '../../../protocol/parse.ts'
import { ROUTES } from '../../../protocol/routes/index.ts'
import type { Preview, Previewable } from '../../../protocol/routes/previews.ts'
import { toTime } from '../../../protocol/values.ts'
import { requireRole } from '../../access/access.ts'
import { Call, type Handler, type Handlers } from '../../call.ts'
import type { Write } from '../../ledger/queue.ts'
import { type Trial, tryWrite } from '../../ledger/trial.ts'
import { inSlices } from '../../scheduling/slices.ts'
import { compareEvidence } from './evidence.ts'
import { compareParties } from './parties.ts'
import { compareRanks } from './ranks.ts'
import { entriesInWords, evidenceInWords, partyInWords } from './summary.ts'

const LISTED = 20

/** Stops its handler at the write, so that nothing after that runs, such as deriving a new API key. */
class StoppedCall extends Call {
  stoppedAt: Write<unknown> | undefined

  protected override submit<T>(write: Write<T>): Promise<T> {
    this.stoppedAt = write
    return Promise.reject(new Error('the write is only being previewed'))
  }
}

/** The write that a handler asks for. A refusal before that point is thrown. */
async function writeOf({ registry, caller }: Call, handler: Handler<never>, input: unknown): Promise<Write<unknown>> {
  const call = new StoppedCall(registry, caller)
  try {
    await handler(call, input as never)
  } catch (error) {
    if (!call.stoppedAt) throw error
  }
  return call.stoppedAt as Write<unknown>
}

interface Noted {
  notes?: string[]
  error?: { message: string }
  results?: Noted[]
}

/** These are all that a preview shows of the write's answer. */
function notesOf({ notes = [], error, results = [] }: Noted): string[] {
  const ofItems = results.flatMap((item, place) => notesOf(item).map((note) => `Item ${place}: ${note}`))
  return [...notes, ...(error ? [`It would be refused: ${error.message}.`] : []), ...ofItems]
}

async function describe({ caller }: Call, trial: Trial, limit: number): Promise<Preview> {
  const { before, after, at } = trial
  const head = { as_of: toTime(at), log_size: before.size, entries: after.size - before.size }
  const ofEntries = await inSlices(entriesInWords(trial))
  const parties = await inSlices(compareParties(trial, caller))
  const evidence = await inSlices(compareEvidence(trial, caller, parties.bearing, limit))
  // This comes last, since it merges the draft into the copy.
  const ranks = await compareRanks(trial, caller, evidence.skills, limit)
  return {
    ...head,
    summary: [
      ...parties.changed.flatMap((change) => partyInWords(change, caller, trial)),
      ...ofEntries,
      ...(head.entries === 0 ? ['Nothing would be logged.'] : evidenceInWords(evidence, ranks)),
    ],
    parties: parties.changed.flatMap(({ settings }) => settings),
    attestations_changed: evidence.changed,
    attestations: evidence.listed,
    ranks_changed: ranks.changed,
    ranks: ranks.listed,
    notes: [...notesOf(trial.value as Noted), ...ranks.notes],
  }
}

export function previewHandler(handlers: Pick<Handlers, Previewable>): Handler<'preview'> {
  return (call, { operation, input, limit = LISTED }) => {
    const { registry, caller } = call
    requireRole(caller, ROUTES[operation])
    const checked = parse(ROUTES[operation].input, input, 'the request', undefined, true)
    return registry.previews.run(caller.id, async () => {
      const write = await writeOf(call, handlers[operation] as Handler<never>, checked)
      return describe(call, await tryWrite(registry, write), limit)
    })
  }
}
