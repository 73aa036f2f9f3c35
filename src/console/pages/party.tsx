// An issuer, a router, an auditor or an admin.
import type { VNode } from 'preact'
import type { Accreditation } from '../../protocol/stored/entries.ts'
import { Issue } from '../actions/attest.tsx'
import { PartyActions } from '../actions/party.tsx'
import { api } from '../api.ts'
import { label } from '../format.ts'
import { useLoad } from '../load.ts'
import { History } from '../parts/feed.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { Term, Tier } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { Issued } from '../sections/issued.tsx'
import { Keys, TrackRecord } from '../sections/issuer.tsx'
import { useViewer } from '../viewer.ts'
import { DelegatePage } from './delegate.tsx'

const Accredited = ({ of: { claim_types, skills } }: { of: Accreditation }): VNode => (
  <Card title="Accreditation">
    <Facts
      of={{
        'May sign': claim_types.length > 0 ? claim_types.map((tier) => <Tier key={tier} of={tier} />) : 'Nothing',
        Skills: skills === '*' || skills.includes('*') ? 'Any' : skills.join(', ') || 'None',
      }}
    />
  </Card>
)

export function PartyPage({ id }: { id: string }): VNode {
  const { may, follows, actsFor } = useViewer()
  const load = useLoad(() => api.getPrincipal({ id }), [id])
  const { data: party } = load
  if (party?.role === 'delegate') return <DelegatePage id={id} />
  const actions = party && (
    <>
      {party.keys?.at(-1)?.hosted && actsFor(id) && <Issue initial={{ issuer: id }} />}
      <PartyActions party={party} />
    </>
  )
  return (
    <Page kind={label(party?.role ?? 'party')} title={id} actions={actions}>
      <Loaded load={load}>
        {({ role, status, owner, trust_domain, accreditation, keys }) => (
          <>
            <div class="summary">
              <Facts
                of={{
                  Status: <Term of={status} />,
                  Owner: owner === id ? 'Itself' : owner,
                  'Trust domain': trust_domain,
                }}
              />
            </div>
            {accreditation && <Accredited of={accreditation} />}
            {(role === 'issuer' || role === 'router') && may('trackRecord') && <TrackRecord id={id} />}
            {keys && <Keys of={keys} />}
            {role === 'issuer' && follows(id) && <Issued issuer={id} />}
            {follows(id) && <History id={id} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}
