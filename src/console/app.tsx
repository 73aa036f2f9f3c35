// Which page an address shows, and to whom.
import type { FunctionComponent, VNode } from 'preact'
import { useErrorBoundary, useState } from 'preact/hooks'
import { exec, useLocation } from 'preact-iso/router'
import { AdminPage } from './pages/admin.tsx'
import { AlertsPage } from './pages/alerts.tsx'
import { AttestationPage } from './pages/attestation.tsx'
import { DecisionPage } from './pages/decision.tsx'
import { DecisionsPage } from './pages/decisions.tsx'
import { DelegatePage } from './pages/delegate.tsx'
import { EntryPage } from './pages/entry.tsx'
import { LogPage } from './pages/log.tsx'
import { PartiesPage } from './pages/parties.tsx'
import { PartyPage } from './pages/party.tsx'
import { RankingsPage } from './pages/rankings.tsx'
import { SignInPage } from './pages/sign-in.tsx'
import { TaskPage } from './pages/task.tsx'
import { VerifyPage } from './pages/verify.tsx'
import { Page } from './parts/layout.tsx'
import { Empty, ErrorNotice, Loaded } from './parts/states.tsx'
import { type CurrentSession, useSession } from './session.ts'
import { Shell } from './shell.tsx'
import { SessionContext, useViewer } from './viewer.ts'

/** `public` pages need no sign-in on a public registry. */
const PAGES: [pattern: string, page: FunctionComponent<{ id: string }>, access?: 'public'][] = [
  ['/', RankingsPage, 'public'],
  ['/console', RankingsPage, 'public'],
  ['/console/sign-in', SignInPage],
  ['/console/verify', VerifyPage, 'public'],
  ['/console/delegates/:id', DelegatePage, 'public'],
  ['/console/attestations/:id', AttestationPage],
  ['/console/alerts', AlertsPage],
  ['/console/decisions', DecisionsPage],
  ['/console/decisions/:id', DecisionPage],
  ['/console/tasks/:id', TaskPage],
  ['/console/parties', PartiesPage],
  ['/console/parties/:id', PartyPage],
  ['/console/log', LogPage],
  ['/console/log/:id', EntryPage],
  ['/console/admin', AdminPage],
]

function PageAt({ address }: { address: string }): VNode {
  const { party, public_url } = useViewer()
  for (const [pattern, Found, access] of PAGES) {
    const match = exec(address, pattern)
    if (match) return party || (access && public_url) ? <Found id={match.params.id ?? ''} /> : <SignInPage />
  }
  return (
    <Page title="No such page">
      <Empty title="The console has nothing at this address">
        <a href="/">Go to the rankings</a>
      </Empty>
    </Page>
  )
}

function Guarded({ address }: { address: string }): VNode {
  const [error] = useErrorBoundary()
  if (!error) return <PageAt address={address} />
  return (
    <Page title="This page could not be shown">
      <ErrorNotice error={error} retry={() => location.reload()} />
    </Page>
  )
}

/** It stays until the next page is opened. */
function Lapse({ of: { lapsed, party } }: { of: CurrentSession }): VNode | null {
  const { path } = useLocation()
  const [noticedAt] = useState(path)
  if (lapsed === undefined || path !== noticedAt) return null
  return (
    <p class="notice warn" role="status">
      The session of {lapsed} has ended.{party && ` This browser is now signed in as ${party.id}.`}
    </p>
  )
}

export function App(): VNode {
  const { path } = useLocation()
  const session = useSession()
  return (
    <Loaded load={session}>
      {(current) => (
        <SessionContext.Provider value={current}>
          <Shell>
            <Lapse key={current.party?.id} of={current} />
            {/* The key drops whatever was loaded for another page, or for another party. */}
            <Guarded key={`${current.party?.id}\n${path}`} address={path} />
          </Shell>
        </SessionContext.Provider>
      )}
    </Loaded>
  )
}
