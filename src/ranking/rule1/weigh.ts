// The model: from a delegate's readings to one measure of its quality.

import { type Fall, findFall, findSharedFall, meanOf, QUALITY, type Trial, testimonyOf } from './alarms.ts'
import { groupsOf } from './collections.ts'
import { type Consensus, consensus, crowdVote, disagree } from './consensus.ts'
import { type Dossier, isFirsthand, isIndependent, type Reading } from './dossier.ts'
import {
  combine,
  type Measure,
  onScale,
  posterior,
  saturate,
  shift,
  standardError,
  sumOf,
  THIN,
  weightOf,
} from './statistics.ts'
import { asVote, countedVotes, type Scoring, type Vote, votesOf } from './votes.ts'

/** What the record weighs, in tasks, once results have overruled it. */
const OVERRULED = 1
/** Earlier models' record stops counting when a model's own evidence weighs this much. */
const INHERITANCE_ENDS = 30
/** Among more votes than this, each is compared with the whole record instead of with the rest. */
const MANY = 16

export interface Weighing {
  /** Absent when there is no independent evidence. */
  measure?: Measure
  /** What the owners' votes say, before recent results and hearsay. */
  record?: Consensus
  disputed: boolean
  votes: readonly Vote[]
  /** What made `measure`: each vote as it was counted. */
  parts: readonly Vote[]
  /** Readings whose recent results stand in for their means. */
  fallen: ReadonlyMap<Reading, Fall>
  /** The recent results that overruled the record. */
  fall?: Fall
  /** The part that stands for the evidence which those results, or the viewer's own, overruled. */
  overruled?: Vote
  /** Owners that would see it otherwise, going by their own results. */
  dissenters: string[]
  /** Other models' record, and its share in `measure`. */
  inherited?: Measure & { share: number }
}

const NO_FALLS: Weighing['fallen'] = new Map()

/** To its own owner, a delegate's report is no hearsay. */
function asSeenBy(viewer: string, reading: Reading, { policy }: Scoring): Reading {
  if (reading.owner !== viewer || !reading.hearsay || reading.attestation || !isIndependent(reading)) return reading
  return { ...reading, hearsay: false, weight: saturate(reading.count, policy.router_cap) * reading.fade }
}

/** With a `viewer`, as that owner sees it: it may always believe its own results. */
export function weigh(dossier: Dossier, scoring: Scoring, viewer?: string): Weighing {
  const readings =
    viewer === undefined ? dossier.readings : dossier.readings.map((reading) => asSeenBy(viewer, reading, scoring))
  const firsthand = readings.filter(isFirsthand)
  const votes = votesOf(firsthand, scoring)
  const weighing: Weighing = { votes, parts: [], fallen: NO_FALLS, dissenters: [], disputed: false }
  if (votes.length > 0) weighVotes(weighing, firsthand, scoring, viewer)
  addHearsay(weighing, readings, scoring)
  if (dossier.past.length > 0) inherit(weighing, dossier, scoring)
  return weighing
}

function weighVotes(weighing: Weighing, readings: Reading[], scoring: Scoring, viewer?: string): void {
  const { policy, difficulties } = scoring
  const record = consensus(weighing.votes)
  const observed = readings.filter(({ attestation }) => !attestation)
  weighing.record = record
  weighing.disputed = record.disputed

  let trusted: Vote[] | undefined
  if (observed.length > 0) {
    const { low } = posterior(record)
    let fallen: Map<Reading, Fall> | undefined
    const byOwner = observed.map((reading) => {
      const ease = difficulties.easeOf(reading.scale)
      const testimony = testimonyOf(reading, QUALITY, shift(low, ease))
      const run = findFall([testimony], policy.alarm_odds)
      const own = { mean: reading.mean, weight: reading.weight, ease }
      if (run) fallen = (fallen ?? new Map()).set(reading, run)
      if (run || dissents(own, reading, weighing.votes, record)) {
        weighing.dissenters.push(reading.owner)
        if (reading.owner === viewer) trusted = [asVote(own, [reading])]
      }
      return testimony
    })
    const believed = observed.find(({ owner }) => owner === viewer || weighing.votes.length === 1)
    weighing.fallen = fallen ?? NO_FALLS
    weighing.fall = findSharedFall(byOwner, policy.alarm_odds) ?? (believed && weighing.fallen.get(believed))
  }

  if (weighing.fall) {
    trusted = groupsOf(weighing.fall.run, ({ reading }) => reading.owner).map((run) => {
      const { reading } = run[0] as Trial
      return asVote({ mean: meanOf(run), weight: run.length, ease: difficulties.easeOf(reading.scale) }, [reading])
    })
  }
  if (trusted) {
    const rest = readings.filter((reading) => !trusted?.some((vote) => vote.readings[0] === reading))
    const overruled = asVote({ ...record, weight: Math.min(OVERRULED, record.weight) }, rest)
    weighing.parts = [...countedVotes(trusted, consensus(trusted)), ...(rest.length > 0 ? [overruled] : [])]
    weighing.overruled = overruled
    weighing.measure = combine(weighing.parts)
    return
  }

  // A router that alone sees a fall changes only its own vote.
  const votes = weighing.fallen.size > 0 ? votesOf(readings, scoring, weighing.fallen) : weighing.votes
  const counted = votes === weighing.votes ? record : consensus(votes)
  weighing.disputed = counted.disputed
  weighing.parts = countedVotes(votes, counted)
  weighing.measure = counted
}

/** Whether an owner's observations disagree with the others' votes. */
function dissents(own: Measure, reading: Reading, votes: readonly Vote[], record: Consensus): boolean {
  if (votes.length === 1) return false
  // A light vote close to the record never dissents.
  const centre = onScale(record, own.ease)
  if (own.weight < record.weight / 2 && Math.abs(own.mean - centre) < standardError(centre, own.weight)) return false
  const isOthers = (_vote: Measure, place: number): boolean => votes[place]?.readings[0]?.owner !== reading.owner
  const rest = votes.length > MANY ? record : combine(record.counted.filter(isOthers))
  // A few bad results are the alarm's business, since it also sees to retries.
  return (own.weight >= 2 * THIN || own.mean > onScale(rest, own.ease)) && disagree(own, rest)
}

function addHearsay(weighing: Weighing, readings: readonly Reading[], scoring: Scoring): void {
  const hearsay = readings.filter(({ hearsay, weight }) => hearsay && weight > 0)
  if (hearsay.length === 0) return
  for (const { owner, attestation } of hearsay) if (!attestation) weighing.dissenters.push(owner)
  const { measure } = weighing
  const vote = asVote(crowdVote(votesOf(hearsay, scoring), scoring.policy.peer_cap, measure), hearsay)
  weighing.parts = [...weighing.parts, vote]
  weighing.measure = measure ? combine([measure, vote]) : vote
}

/** A model starts from its predecessors' record if that is worse than its own, the more firmly the more there were. */
function inherit(weighing: Weighing, { past }: Dossier, scoring: Scoring): void {
  const models = new Set(
    past.flatMap(({ attestation, standings }) => (attestation ? [attestation] : standings).map(({ model }) => model)),
  )
  const record = consensus(votesOf(past, scoring))
  const own = sumOf(weighing.votes, weightOf)
  const weight = Math.min(record.weight, models.size, THIN) * (1 - own / INHERITANCE_ENDS)
  if (weight <= 0) return
  const { measure } = weighing
  const gap = measure ? measure.mean - onScale(record, measure.ease) : 0
  const share = measure && gap > 0 ? weight / (weight + measure.weight) : 0
  weighing.inherited = { mean: record.mean, weight, ease: record.ease, share }
  if (measure && share)
    weighing.measure = { mean: measure.mean - share * gap, weight: measure.weight, ease: measure.ease }
}
