import type { VNode } from 'preact'
import type { AttestationView } from '../../protocol/routes/evidence.ts'
import { Revoke } from '../actions/attest.tsx'
import { to, useQuery } from '../addresses.ts'
import { api } from '../api.ts'
import { count, score } from '../format.ts'
import { useLoad } from '../load.ts'
import { Filter } from '../parts/fields.tsx'
import { Card } from '../parts/layout.tsx'
import { PartyLink } from '../parts/links.tsx'
import { Term } from '../parts/pills.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { CursorPager, Table } from '../parts/table.tsx'
import { useViewer } from '../viewer.ts'

const revoke = (attestation: AttestationView): VNode => (
  <div class="actions small">
    <Revoke key={attestation.id} attestation={attestation} />
  </div>
)

/** One issuer's attestations, or everyone's. */
export function Issued({ issuer }: { issuer?: string }): VNode {
  const { issued: cursor, delegate_id } = useQuery().query
  const { may, actsFor } = useViewer()
  const mayRevoke = may('revoke') && (issuer === undefined || actsFor(issuer))
  const load = useLoad(
    () => api.listAttestations({ issuer, delegate_id, cursor, limit: 15 }),
    [issuer, delegate_id, cursor],
  )
  const filter = (
    <Filter name="delegate_id" title="About the delegate" input={{ type: 'search', placeholder: 'Its whole id' }} />
  )
  return (
    <Card title="Attestations" about="Oldest first." actions={filter}>
      <Loaded load={load}>
        {({ attestations, next_cursor }) => (
          <>
            {attestations.length === 0 ? (
              <Empty title="No attestations" />
            ) : (
              <Table
                name="Attestations"
                rows={attestations}
                columns={[
                  ['About', (row) => <a href={to.attestation(row.id)}>{row.delegate_id}</a>, 'lead'],
                  ['Skill', ({ skill }) => skill],
                  issuer === undefined && ['Issuer', (row) => <PartyLink id={row.issuer} isIssuer />],
                  ['Score', ({ quality_score }) => score(quality_score), 'number'],
                  ['Tasks', ({ sample_size }) => count(sample_size), 'number'],
                  ['Status', ({ status }) => <Term of={status} />, 'tight'],
                  mayRevoke && ['Change', revoke, 'controls tight'],
                ]}
              />
            )}
            <CursorPager name="issued" next={next_cursor} />
          </>
        )}
      </Loaded>
    </Card>
  )
}
