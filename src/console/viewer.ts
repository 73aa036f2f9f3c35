// Who is signed in, and what they may do. The server enforces every permission; this only hides what it would refuse.
import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import { type Operation, ROUTES } from '../protocol/routes/index.ts'
import type { Route } from '../protocol/routes/route.ts'
import type { Session } from '../protocol/session.ts'

export const SessionContext = createContext<Session>({ party: null, public_url: null })

export interface Viewer extends Session {
  may(operation: Operation): boolean
  /** Admins and auditors read everything. */
  readsAll: boolean
  actsFor(id: string): boolean
  /** Whether it may read this delegate's or issuer's history and attestations. */
  readsHistoryOf(id: string): boolean
}

export function useViewer(): Viewer {
  const session = useContext(SessionContext)
  const { party } = session
  return {
    ...session,
    may(operation) {
      const { roles }: Route = ROUTES[operation]
      return roles === 'public' || (!!party && roles.includes(party.role))
    },
    readsAll: party?.role === 'admin' || party?.role === 'auditor',
    actsFor: (id) => party?.role === 'admin' || party?.id === id,
    readsHistoryOf: (id) => !!party && (party.role !== 'delegate' || party.id === id),
  }
}
