import type { VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { Issue } from '../actions/attest.tsx'
import { Enrol } from '../actions/enrol.tsx'
import { PartyActions } from '../actions/party.tsx'
import { Page } from '../parts/layout.tsx'
import { Empty } from '../parts/states.tsx'
import { Issued } from '../sections/issuer.tsx'
import { useViewer } from '../viewer.ts'
import { Directory } from './parties.tsx'

const changes = (party: Principal): VNode => (
  <div class="actions small">
    <PartyActions key={party.id} party={party} />
  </div>
)

export function AdminPage(): VNode {
  const { party, may } = useViewer()
  const actions = (
    <>
      <Issue />
      {may('enrol') && <Enrol />}
    </>
  )
  return (
    <Page
      title="Administration"
      about="Every change is logged under your name. An attestation is revoked on its own page."
      actions={actions}
    >
      {may('enrol') ? (
        <Directory more={['Change', changes, 'controls']} />
      ) : party && may('attest') ? (
        <Issued issuer={party.id} />
      ) : (
        <Empty title="This page is for admins and issuers" />
      )}
    </Page>
  )
}
