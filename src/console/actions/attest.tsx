import type { VNode } from 'preact'
import type { Input, Reply } from '../../protocol/routes/index.ts'
import { endOfDay } from '../../protocol/text/dates.ts'
import { to } from '../addresses.ts'
import { type FieldSpec, REQUIRED, SCORE } from '../parts/fields.tsx'
import { Notes } from '../parts/states.tsx'
import { useViewer } from '../viewer.ts'
import { Action, type Done } from './action.tsx'
import type { Values } from './write.ts'

const FIELDS: FieldSpec[] = [
  { name: 'delegate_id', title: 'Delegate', input: REQUIRED },
  { name: 'skill', title: 'Skill', input: REQUIRED },
  { name: 'quality_score', title: 'Score', hint: 'From 0 to 1', input: { ...SCORE, ...REQUIRED } },
  { name: 'sample_size', title: 'Tasks behind it', input: { type: 'number', min: 1, ...REQUIRED } },
  { name: 'benchmark', title: 'Benchmark', hint: 'Naming one makes it externally benchmarked' },
  {
    name: 'valid_until',
    title: 'Last valid day (UTC)',
    hint: 'Left blank, it does not expire',
    input: { type: 'date' },
  },
]

const claimOf = ({
  issuer,
  delegate_id = '',
  skill = '',
  benchmark,
  valid_until,
  ...figures
}: Values): Input<'attest'> => ({
  issuer,
  delegate_id,
  skill,
  benchmark,
  claim_type: benchmark ? 'externally_benchmarked' : 'issuer_attested',
  quality_score: Number(figures.quality_score),
  sample_size: Number(figures.sample_size),
  valid_until: valid_until && endOfDay(valid_until),
})

const issued = ({ id, notes }: Reply<'attest'>): Done => ({
  title: 'The attestation is signed',
  more: (
    <>
      <Notes notes={notes} />
      <a href={to.attestation(id)}>Open the attestation</a>
    </>
  ),
})

export function Issue({ initial }: { initial?: Values }): VNode | null {
  const { may, party } = useViewer()
  if (!party || !may('attest')) return null
  return (
    <Action
      name="Issue attestation"
      initial={initial}
      fields={() => [party.role === 'admin' && { name: 'issuer', title: 'Issuer', input: REQUIRED }, ...FIELDS]}
      operation="attest"
      input={claimOf}
      done={issued}
    />
  )
}
