// What a decision may hope of a delegate.
import type { Fall } from './alarms.ts'
import { disagree } from './consensus.ts'
import type { Dossier, Reading } from './dossier.ts'
import { combine, type Measure, onScale, posterior, sumOf, THIN } from './statistics.ts'
import type { Vote } from './votes.ts'
import type { Weighing } from './weigh.ts'

/** The mean score above which a trial is going well. */
const UNBEATEN = 0.85

/** Scores are on the common scale, and hearsay has no part in them. */
export interface Prospect {
  mean: number
  weight: number
  /** Its earlier models' record, if it has one. */
  prior: number | undefined
  /** If its low standing rests on doubtful votes: the best that it may be. Otherwise 0. */
  ceiling: number
  /** The family of its heaviest attestation, if routers have hardly tried it. */
  family: string | undefined
  /** The log index of its card. */
  declared: number
  /** Whether routers have begun to try it, and it has not let them down. */
  isUnbeaten: boolean
  /** While it is flagged: its record, the times that it has failed since, and whether the latest was good. */
  lapse: { record: number; strikes: number; isMending: boolean } | undefined
}

const issuersIn = (votes: readonly Vote[]): number =>
  sumOf(votes, ({ readings }) => Number(readings.some(({ attestation }) => attestation)))

/**
 * One router's word alone is doubtful. So are votes below the best, unless more issuers are behind them. The routers
 * that have hardly tried the delegate count here as one.
 */
function ceilingOf({ votes, overruled }: Weighing): number {
  const solid = votes.filter(({ weight }) => weight >= THIN)
  if (overruled || solid.length === 0) return 0
  const issuers = issuersIn(solid)
  if (solid.length === 1 && issuers === 0) return 1
  const best = solid.reduce((a, b) => (onScale(b, 1) > onScale(a, 1) ? b : a))
  const trials = votes.filter(({ weight, readings }) => weight < THIN && !readings[0]?.attestation)
  const trial = trials.length > 0 && combine(trials)
  if (trial && onScale(trial, 1) > onScale(best, 1) && disagree(trial, best)) return onScale(trial, 1)
  const against = solid.filter((vote) => vote !== best && disagree(vote, best))
  return against.length > 0 && 2 * issuersIn(against) <= issuers ? onScale(best, 1) : 0
}

export function prospectOf({ delegate }: Dossier, weighing: Weighing, outage?: Fall): Prospect {
  const { parts, votes, record, fall, inherited } = weighing
  const known: Measure[] = parts.filter(({ readings }) => !readings[0]?.hearsay)
  if (inherited) known.push(inherited)
  const measure = known.length > 0 ? combine(known) : undefined
  let tried = 0
  let succeeded = 0
  let heaviest: Reading | undefined
  for (const vote of votes) {
    for (const reading of vote.readings) {
      if (!reading.attestation) {
        tried += reading.count
        succeeded += reading.count * reading.mean
      } else if (reading.weight > (heaviest?.weight ?? 0)) heaviest = reading
    }
  }
  const lapse = fall ?? outage
  const latest = lapse?.run.at(-1)
  return {
    mean: measure ? onScale(measure, 1) : 0,
    weight: measure?.weight ?? 0,
    prior: inherited && onScale(inherited, 1),
    ceiling: ceilingOf(weighing),
    family: tried < THIN ? heaviest?.scale.family : undefined,
    declared: (delegate.card ?? delegate).log_index,
    isUnbeaten: tried < THIN && succeeded > UNBEATEN * tried,
    lapse: lapse &&
      latest && {
        record: record ? posterior(record).high : 1,
        strikes: lapse.strikes,
        isMending: latest.value >= latest.expected,
      },
  }
}
