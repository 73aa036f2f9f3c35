// An issuer, a router, an auditor, a reader or an admin.

import type { VNode } from 'preact'
import type { Accreditation } from '../../protocol/stored/entries.ts'
import { POWERS } from '../../protocol/text/meanings.ts'
import { Issue } from '../actions/attest.tsx'
import { PartyActions } from '../actions/party.tsx'
import { label } from '../format.ts'
import { useReply } from '../load.ts'
import { History } from '../parts/feed.tsx'
import { Card, Facts, Page } from '../parts/layout.tsx'
import { Tier } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { Issued } from '../sections/issued.tsx'
import { PartySummary } from '../sections/party-summary.tsx'
import { SigningKeys } from '../sections/signing-keys.tsx'
import { TrackRecord } from '../sections/track-record.tsx'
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
  const { may, readsHistoryOf, actsFor } = useViewer()
  const load = useReply('getPrincipal', { id })
  const { data: party } = load
  if (party?.role === 'delegate') return <DelegatePage id={id} />
  const actions = party && (
    <>
      {party.status === 'active' && party.keys?.at(-1)?.hosted && actsFor(id) && <Issue initial={{ issuer: id }} />}
      <PartyActions party={party} />
    </>
  )
  return (
    <Page
      kind={label(party?.role ?? 'party')}
      title={id}
      about={party && `Its role may ${POWERS[party.role]}.`}
      actions={actions}
    >
      <Loaded load={load}>
        {(found) => (
          <>
            <PartySummary of={found} />
            {found.accreditation && <Accredited of={found.accreditation} />}
            {['issuer', 'router'].includes(found.role) && may('trackRecord') && <TrackRecord id={id} />}
            {found.keys && <SigningKeys of={found.keys} />}
            {found.role === 'issuer' && readsHistoryOf(id) && <Issued issuer={id} />}
            {readsHistoryOf(id) && <History id={id} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}
