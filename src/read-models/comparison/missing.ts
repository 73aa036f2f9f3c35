// The work that the old side did and the new side lacks. A version that leaves out what it failed must not pass for it.
import { sumOf } from '../../ranking/collections.ts'
import { type Mean, pairedInterval, type Tally, unpairedInterval } from './intervals.ts'
import { changeIn, isPaired, type Match } from './matches.ts'

/** Without pairing, a benchmark's sizes tell. A reporter's counts do not, since each side had its own tasks. */
function missingFrom(match: Match): number {
  if (isPaired(match)) return match.missing.length
  return match.benchmark === undefined ? 0 : Math.max(0, match.old.tasks - match.new.tasks)
}

/** `skipped` is the old side's runs on the benchmarks that the new side did not take. */
export const countMissing = (matches: Match[], skipped: Mean[]): number =>
  sumOf(matches, missingFrom) + sumOf(skipped, ({ tasks }) => tasks)

function pairedLow(matches: Match[], skipped: Mean[]): number {
  const changes = matches.flatMap(({ pairs, missing }) =>
    pairs.map(changeIn).concat(missing.map(({ score }) => -score)),
  )
  // Only a skipped benchmark's mean is read, so it is taken as passes and failures, which vary the most.
  const whole = skipped.flatMap(
    ({ score, tasks }): Tally => [
      [-1, tasks * score],
      [0, tasks * (1 - score)],
    ],
  )
  return pairedInterval(changes, whole)(1).low
}

function unpairedLow(matches: Match[], skipped: Mean[]): number {
  const completed = matches.map((match) => {
    const tasks = match.new.tasks + missingFrom(match)
    return { old: match.old, new: { score: (match.new.score * match.new.tasks) / tasks, tasks } }
  })
  return unpairedInterval([...completed, ...skipped.map((old) => ({ old, new: { score: 0, tasks: old.tasks } }))])(1)
    .low
}

/** The low end of the interval, had the new side scored 0 on every task that it lacks. */
export const lowIfFailed = (matches: Match[], skipped: Mean[]): number =>
  (matches.every(isPaired) ? pairedLow : unpairedLow)(matches, skipped)
