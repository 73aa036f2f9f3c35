import type { VNode } from 'preact'
import { ATTESTATION_STATUSES, type AttestationView } from '../../protocol/routes/evidence.ts'
import { standingOf } from '../../protocol/text/attestations.ts'
import { Revoke } from '../actions/revoke.tsx'
import { to, useQuery } from '../addresses.ts'
import { count, score } from '../format.ts'
import { useReply } from '../load.ts'
import { optionsOf } from '../parts/fields.tsx'
import { Filter } from '../parts/filter.tsx'
import { Card } from '../parts/layout.tsx'
import { PartyLink } from '../parts/links.tsx'
import { Mirrored, NamePill } from '../parts/pills.tsx'
import { Empty } from '../parts/states.tsx'
import { PagedTable } from '../parts/table.tsx'
import { useViewer } from '../viewer.ts'
import { ReplyCount } from './replies.tsx'

const about = ({ id, delegate_id, mirrored_from, replies }: AttestationView): VNode => (
  <>
    <a href={to.attestation(id)}>{delegate_id}</a> <Mirrored from={mirrored_from} /> <ReplyCount of={replies} />
  </>
)

const revoke = (attestation: AttestationView): VNode => (
  <div class="actions small">
    <Revoke key={attestation.id} attestation={attestation} />
  </div>
)

/** One issuer's attestations, or everyone's. */
export function Issued({ issuer }: { issuer?: string }): VNode {
  const { issued: cursor, delegate_id: typed, standing } = useQuery().query
  const delegate_id = typed?.trim() || undefined
  const status = ATTESTATION_STATUSES.find((each) => each === standing)
  const { may, actsFor } = useViewer()
  const mayRevoke = may('revoke') && (issuer === undefined || actsFor(issuer))
  const load = useReply('listAttestations', { issuer, delegate_id, status, cursor, limit: 15 })
  return (
    <Card title="Attestations" about="Oldest first.">
      <div class="filters">
        <Filter name="delegate_id" title="About the delegate" input={{ type: 'search', placeholder: 'Its whole id' }} />
        <Filter name="standing" title="Status" options={optionsOf(ATTESTATION_STATUSES, 'Any status')} />
      </div>
      <PagedTable
        load={load}
        name="Attestations"
        param="issued"
        rowsOf={(page) => page.attestations}
        empty={<Empty title="No attestations" />}
        columns={[
          ['About', about, 'lead'],
          ['Skill', ({ skill }) => skill],
          ['Benchmark', ({ benchmark }) => benchmark],
          issuer === undefined && ['Issuer', (row) => <PartyLink id={row.issuer} isIssuer />],
          ['Score', ({ quality_score }) => score(quality_score), 'number'],
          ['Tasks', ({ sample_size }) => count(sample_size), 'number'],
          ['Measured', ({ valid_from }) => valid_from.slice(0, 10), 'tight muted'],
          ['Status', (row) => <NamePill of={standingOf(row)} />, 'tight'],
          mayRevoke && ['Change', revoke, 'controls tight'],
        ]}
      />
    </Card>
  )
}
