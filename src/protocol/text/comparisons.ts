// A comparison's verdict, in the words that the command and the console both show.
import type { Comparison, Verdict } from '../routes/comparisons.ts'
import { plural } from './words.ts'

export const RELATIONS: Record<Verdict, string> = {
  better: 'is better than',
  worse: 'is worse than',
  no_worse: 'is no worse than',
  cannot_tell: 'may or may not be worse than',
}

/** A value that would round to zero keeps its first digit, since its sign may decide the verdict. */
export function signed(value: number, digits = 3): string {
  const isTiny = value !== 0 && Math.abs(value) < 10 ** -digits
  return (value > 0 ? '+' : '') + (isTiny ? value.toPrecision(1) : value.toFixed(digits))
}

/** `marginName` is what the reader's interface calls the margin. */
export function differenceInWords(comparison: Comparison, marginName: string): string {
  const { verdict, difference, low, high, margin, tasks, paired, more_tasks } = comparison
  const basis = paired ? `on ${plural(tasks, 'shared task')}` : 'between means, without pairing tasks'
  if (low === -1 && high === 1) return `The difference is ${signed(difference)} ${basis}. That rules nothing out.`
  const interval = `The difference is ${signed(difference)} ${basis}, with a 90% interval from ${signed(low)} to ${signed(high)}.`
  if (verdict === 'no_worse') return `${interval} That rules out a fall of ${margin} or more.`
  if (verdict !== 'cannot_tell') return interval
  const remedy =
    more_tasks === null ? `Widen ${marginName} to tell` : `About ${plural(more_tasks, 'more task')} would tell`
  return `${interval} That leaves room for a fall of ${margin} or more. ${remedy}.`
}

export const changesInWords = ({ lost, gained }: Comparison): string | false =>
  !!lost && !!gained && `It lost ${plural(lost.count, 'task')} and gained ${gained.count.toLocaleString('en')}.`

export const notesOn = ({ notes, lost }: Comparison): string[] =>
  lost?.tasks === null ? [...notes, 'The tasks are not listed, because their issuer has not published them.'] : notes
