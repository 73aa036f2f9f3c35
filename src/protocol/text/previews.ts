// A preview's lists as tables of text, for the command and the console.
import type { Preview } from '../routes/previews.ts'
import { standingInWords } from './attestations.ts'

export interface TextTable {
  title: string
  header: string[]
  rows: string[][]
}

export const placeInWords = (place: Preview['ranks'][number]['before']): string =>
  place ? `#${place.rank}, trust ${place.trust_score?.toFixed(3) ?? 'unknown'}` : 'not ranked'

const partOf = ({ length }: unknown[], all: number): string =>
  length < all ? ` (${length} of ${all.toLocaleString('en')})` : ''

/** Those that have rows. */
export function previewTables({ ranks, ranks_changed, attestations, attestations_changed }: Preview): TextTable[] {
  return [
    {
      title: `Ranks, as you see them${partOf(ranks, ranks_changed)}`,
      header: ['Delegate', 'Skill', 'Before', 'After'],
      rows: ranks.map((one) => [one.delegate_id, one.skill, placeInWords(one.before), placeInWords(one.after)]),
    },
    {
      title: `Attestations${partOf(attestations, attestations_changed)}`,
      header: ['Attestation', 'Skill', 'Before', 'After'],
      rows: attestations.map(({ issuer, delegate_id, quality_score, skill, before, after }) => [
        `${issuer} on ${delegate_id}: ${quality_score.toFixed(3)}`,
        skill,
        standingInWords(before),
        standingInWords(after),
      ]),
    },
  ].filter(({ rows }) => rows.length > 0)
}
