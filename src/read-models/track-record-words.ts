// What a track record shows, in sentences.
import type { TrackRecord } from '../protocol/rankings.ts'
import { plural } from '../protocol/text/words.ts'
import type { Party } from '../state/rows.ts'

function sameWorkInWords(
  { id, role }: Party,
  { compared, bias, finding }: NonNullable<TrackRecord['same_work']>,
): string {
  const isIssuer = role === 'issuer'
  const work = `the same delegates${isIssuer ? ' and benchmarks' : ''} (${plural(compared, 'comparison')})`
  const gap = `${Math.abs(bias).toFixed(3)} ${bias > 0 ? 'higher' : 'lower'}`
  const caveat = isIssuer ? '' : ` Its tasks may just be ${bias > 0 ? 'easier' : 'harder'}.`
  if (finding === 'in_line') return `The scores of ${id} show no clear gap from other owners' on ${work}.`
  return finding === 'differs'
    ? `${id} scores ${gap} than one other owner on ${work}. It takes a third to tell which of the two is off.${caveat}`
    : `${id} stands out: it scores ${gap} than other owners on ${work}.${caveat}`
}

export function trackRecordInWords(party: Party, { measured, compared, same_work }: TrackRecord): string[] {
  const { id, status } = party
  const pairs = `${plural(measured, 'pair')} of delegate and skill`
  return [
    same_work && sameWorkInWords(party, same_work),
    measured === 0
      ? `${id} has no graded evidence in force about other owners' delegates.`
      : `${id} has measured ${pairs}; others have measured ${compared} of them too.`,
    compared > 0 && !same_work && 'They used other work, so a gap may only be one of difficulty.',
    same_work &&
      same_work.finding !== 'in_line' &&
      'Rankings allow for a steady gap as if it were difficulty, so it can be missing from the figures that do too.',
    status !== 'active' &&
      measured > 0 &&
      `It is ${status}, so none of this evidence counts now. This is the record that it would have if it were active.`,
  ].filter((sentence) => typeof sentence === 'string')
}
