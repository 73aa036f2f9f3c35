// Many decisions in one write. Each is logged as if it had been asked for alone, and one that is refused fails alone.
import { LdpError, type LdpErrorBody } from '../../../protocol/errors.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import type { LoggedDecision } from '../../../state/observations/logged.ts'
import { readEntries } from '../../archive/entries.ts'
import type { Call } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { describeDecision, type PreparedDecision, prepareDecision } from './decisions.ts'

interface Refused {
  status: number
  error: LdpErrorBody
}

function refused(error: unknown): Refused {
  if (error instanceof LdpError) return { status: error.status, error: error.toJSON() }
  throw error
}

/** Runs `step` on each item that has not been refused yet. */
const advance = <From extends object, To>(items: (From | Refused)[], step: (item: From) => To): (To | Refused)[] =>
  items.map((item) => {
    try {
      return 'error' in item ? (item as Refused) : step(item)
    } catch (error) {
      return refused(error)
    }
  })

/** What is stored for a retry: log indexes, since whole entries would double what each decision writes. */
type Kept = (number | Refused)[]

async function readAgain({ registry }: Call, kept: Kept): Promise<(LoggedDecision | Refused)[]> {
  const indexes = kept.filter((one) => typeof one === 'number')
  const entries = (await readEntries(registry.store, indexes)).values()
  return kept.map((one) => (typeof one === 'number' ? (entries.next().value as LoggedDecision) : one))
}

export async function decideBatch(call: Call, { decisions }: Input<'decideBatch'>): Promise<Reply<'decideBatch'>> {
  const prepared: (PreparedDecision | Refused)[] = []
  for (const asked of decisions) prepared.push(await prepareDecision(call, asked).catch(refused))
  const contracts = prepared.flatMap((one) => ('error' in one ? [] : (one.contracts ?? [])))
  let decided: (LoggedDecision | Refused)[] | undefined
  function applyAll(transaction: Transaction): Kept {
    decided = advance(prepared, ({ apply }) => apply(transaction))
    return decided.map((one) => ('error' in one ? one : one.index))
  }
  const kept = await call.write(applyAll, { batching: 'first', weight: decisions.length, contracts })
  return { results: advance(decided ?? (await readAgain(call, kept)), (one) => describeDecision(call, one)) }
}
