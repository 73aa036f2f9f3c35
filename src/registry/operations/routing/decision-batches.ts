// Many decisions in one write. Each is logged as if it had been asked for alone, and one that is refused fails alone.
import { LdpError, type LdpErrorBody } from '../../../protocol/errors.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import type { Call } from '../../call.ts'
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

export async function decideBatch(call: Call, { decisions }: Input<'decideBatch'>): Promise<Reply<'decideBatch'>> {
  const prepared: (PreparedDecision | Refused)[] = []
  for (const asked of decisions) prepared.push(await prepareDecision(call, asked).catch(refused))
  const contracts = prepared.flatMap((one) => ('error' in one ? [] : (one.contracts ?? [])))
  const decided = await call.write((transaction) => advance(prepared, ({ apply }) => apply(transaction)), {
    batching: 'first',
    weight: decisions.length,
    contracts,
  })
  return { results: advance(decided, (one) => describeDecision(call, one)) }
}
