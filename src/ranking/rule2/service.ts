// What a delegate costs, how fast it answers and whether it answers at all.
import { dayOf } from '../../protocol/values.ts'
import { availabilityOf, currentWitnesses, isAgreed, seesOutage } from './alarms.ts'
import type { Setting, Source } from './sources.ts'
import { costOf, latencyOf } from './usage.ts'

export interface Service {
  cost_per_call_usd: number | null
  latency_ms: number | null
  availability: number | null
  isDown: boolean
}

export function serviceOf(sources: readonly Source[], { policy, time }: Setting, viewer?: string): Service {
  const witnesses = currentWitnesses(sources, time, viewer)
  const isOut = (source: Source): boolean => seesOutage(source, policy, time)
  const isDown = isAgreed(witnesses, isOut, 2, viewer)
  return {
    cost_per_call_usd: costOf(sources, viewer),
    latency_ms: latencyOf(sources, viewer),
    availability: availabilityOf(isDown ? witnesses.filter((own) => own.some(isOut)) : witnesses, time),
    isDown,
  }
}

/** A viewer differs from the rest only in believing its own delegates' reports, and its own outages. */
export const isServiceSameForAll = (sources: readonly Source[], time: number): boolean =>
  sources.every(({ isPeer, tally }) => !isPeer && tally.outageDay < dayOf(time) - 1)
