import type { SkillContext, Source } from '../evidence/sources.ts'
import { availabilityOf, currentReporters, hadOutage, isAgreed, seesOutage } from './change-detection.ts'
import { costOf, latencyOf } from './usage.ts'

export interface Service {
  cost_per_call_usd: number | null
  latency_ms: number | null
  availability: number | null
  isDown: boolean
}

export function serviceOf(sources: readonly Source[], { policy, time }: SkillContext, viewer?: string): Service {
  const reporters = currentReporters(sources, time, viewer)
  const isOut = (source: Source): boolean => seesOutage(source, policy, time)
  const isDown = isAgreed(reporters, isOut, 2, viewer)
  return {
    cost_per_call_usd: costOf(sources, viewer),
    latency_ms: latencyOf(sources, viewer),
    availability: availabilityOf(isDown ? reporters.filter((own) => own.some(isOut)) : reporters, time),
    isDown,
  }
}

/** A viewer differs from the rest only in believing its own delegates' reports, and its own outages. */
export const isServiceSameForAll = (sources: readonly Source[], time: number): boolean =>
  sources.every((source) => !source.isPeer && !hadOutage(source, time))
