import type { VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { Issue } from '../actions/attest.tsx'
import { Enrol } from '../actions/enrol.tsx'
import { PartyActions } from '../actions/party.tsx'
import { useQuery } from '../addresses.ts'
import { Nav, type NavLink, Page } from '../parts/layout.tsx'
import { Empty } from '../parts/states.tsx'
import { Directory } from '../sections/directory.tsx'
import { Issued } from '../sections/issued.tsx'
import { useViewer } from '../viewer.ts'

const changes = (party: Principal): VNode => (
  <div class="actions small">
    <PartyActions key={party.id} party={party} />
  </div>
)

function Everything(): VNode {
  const showsAttestations = useQuery().query.view === 'attestations'
  const views: NavLink[] = [
    ['Parties', '/console/admin', !showsAttestations],
    ['Attestations', '/console/admin?view=attestations', showsAttestations],
  ]
  return (
    <>
      <Nav tabs name="What to change" links={views} />
      {showsAttestations ? <Issued /> : <Directory more={['Change', changes, 'controls']} />}
    </>
  )
}

export function AdminPage(): VNode {
  const { party, may } = useViewer()
  const actions = (
    <>
      <Issue />
      {may('enrol') && <Enrol />}
    </>
  )
  return (
    <Page title="Administration" about="Every change is logged under your name." actions={actions}>
      {may('enrol') ? (
        <Everything />
      ) : party && may('attest') ? (
        <Issued issuer={party.id} />
      ) : (
        <Empty title="This page is for admins and issuers" />
      )}
    </Page>
  )
}
