// Issuing and revoking attestations.
import type { VNode } from 'preact'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import { endOfDay } from '../../protocol/text/dates.ts'
import { to } from '../addresses.ts'
import { api } from '../api.ts'
import { score } from '../format.ts'
import { type FieldSpec, REQUIRED, SCORE } from '../parts/fields.tsx'
import { Notes } from '../parts/states.tsx'
import { useViewer } from '../viewer.ts'
import { Action, type Done, REASON, type Values } from './action.tsx'

const FIELDS: FieldSpec[] = [
  { name: 'delegate_id', title: 'Delegate', input: REQUIRED },
  { name: 'skill', title: 'Skill', input: REQUIRED },
  { name: 'quality_score', title: 'Score', hint: 'From 0 to 1', input: { ...SCORE, ...REQUIRED } },
  { name: 'sample_size', title: 'Tasks behind it', input: { type: 'number', min: 1, ...REQUIRED } },
  { name: 'benchmark', title: 'Benchmark', hint: 'Naming one makes it externally benchmarked' },
  { name: 'until', title: 'Last valid day (UTC)', hint: 'Without one, it fades with age', input: { type: 'date' } },
]

async function issue({ issuer, delegate_id = '', skill = '', benchmark, until, ...figures }: Values): Promise<Done> {
  const { id, log_index, notes } = await api.attest({
    issuer,
    delegate_id,
    skill,
    benchmark,
    claim_type: benchmark ? 'externally_benchmarked' : 'issuer_attested',
    quality_score: Number(figures.quality_score),
    sample_size: Number(figures.sample_size),
    valid_until: until && endOfDay(until),
  })
  const more = (
    <>
      <Notes notes={notes} />
      <a href={to.attestation(id)}>Open the attestation</a>
    </>
  )
  return { title: 'The attestation is signed', log_index, more }
}

export function Issue({ initial }: { initial?: Values }): VNode | null {
  const { may, party } = useViewer()
  if (!party || !may('attest')) return null
  const isAdmin = party.role === 'admin'
  return (
    <Action
      name="Issue attestation"
      initial={initial}
      fields={() => [isAdmin && { name: 'issuer', title: 'Issuer', input: REQUIRED }, ...FIELDS]}
      effect={({
        issuer = isAdmin ? 'The issuer' : party.id,
        delegate_id = 'the delegate',
        skill = 'the skill',
        quality_score = '…',
      }) =>
        `${issuer} signs that ${delegate_id} scores ${quality_score} in ${skill}. It counts in the very next ranking, in place of any earlier one from this issuer for the same model and benchmark.`
      }
      run={issue}
    />
  )
}

export function Revoke({ attestation }: { attestation: AttestationView }): VNode | null {
  const { id, issuer, delegate_id, skill, quality_score, status } = attestation
  if (!useViewer().actsFor(issuer) || status === 'revoked') return null
  const inRanking =
    status === 'counts'
      ? `It stops counting in ${skill} at once, and the issuer's previous attestation, if there is one, counts in its place.`
      : 'It does not count now, so no rank changes.'
  async function revoke({ reason = '' }: Values): Promise<Done> {
    const { log_index, now_counts } = await api.revoke({ id, reason })
    const more = now_counts && <a href={to.attestation(now_counts)}>Open the attestation that counts in its place</a>
    return { title: 'The attestation is revoked', log_index, more }
  }
  return (
    <Action
      name="Revoke"
      tone="danger"
      fields={() => [{ ...REASON, input: REQUIRED }]}
      effect={() =>
        `The score of ${score(quality_score)} that ${issuer} gave ${delegate_id} will no longer verify. ${inRanking} This cannot be undone.`
      }
      run={revoke}
    />
  )
}
