// Changing a party's keys and standing.
import type { VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import type { Role } from '../../protocol/values.ts'
import { api } from '../api.ts'
import { Code } from '../parts/code.tsx'
import { REQUIRED } from '../parts/fields.tsx'
import { useViewer } from '../viewer.ts'
import { Action, NewKey, REASON } from './action.tsx'
import { PUBLIC_KEY, pastedKey } from './enrol.tsx'

const SUSPENSION: Partial<Record<Role, string>> = {
  delegate: ', and it leaves every ranking',
  issuer: ', and none of its attestations counts or verifies',
  router: ', and none of its observations counts',
}

function ChangeStatus({ party: { id, role, status } }: { party: Principal }): VNode {
  const isActive = status === 'active'
  return (
    <Action
      name={isActive ? 'Suspend' : 'Reinstate'}
      tone={isActive ? 'danger' : undefined}
      fields={() => [REASON]}
      effect={() =>
        isActive
          ? `The API key and sessions of ${id} stop at once${SUSPENSION[role] ?? ''}. Its history stays, and an admin can reinstate it.`
          : `The API key of ${id} works again, and its record counts as it did before.`
      }
      run={async ({ reason }) => {
        const changed = await api.setStatus({ id, status: isActive ? 'suspended' : 'active', reason })
        return { title: `${id} is ${changed.status}`, log_index: changed.log_index }
      }}
    />
  )
}

function ReplaceApiKey({ id }: { id: string }): VNode {
  const isOwn = useViewer().party?.id === id
  return (
    <Action
      name="Replace API key"
      effect={() =>
        `${id} gets a new API key, shown once. Its old key and its sessions stop at once${isOwn ? ', so you will have to sign in again with the new one' : ''}.`
      }
      run={async () => {
        const { log_index, api_key } = await api.replaceApiKey({ id })
        return { title: `${id} has a new API key`, log_index, more: <NewKey apiKey={api_key} /> }
      }}
    />
  )
}

function RotateKey({ party: { id, keys } }: { party: Principal }): VNode {
  const field = keys?.at(-1)?.hosted ? PUBLIC_KEY : { ...PUBLIC_KEY, hint: 'It keeps its own key', input: REQUIRED }
  return (
    <Action
      name="Rotate signing key"
      fields={() => [field]}
      effect={() =>
        `${id} signs with a new key from now on. The old one is retired, and what it put in the log stays valid.`
      }
      run={async (values) => {
        const { log_index, did } = await api.rotateKey({ id, public_jwk: pastedKey(values) })
        return { title: `${id} has a new signing key`, log_index, more: <Code name="the new DID" text={did} /> }
      }}
    />
  )
}

export function PartyActions({ party }: { party: Principal }): VNode | null {
  const viewer = useViewer()
  if (!viewer.actsFor(party.id) || !viewer.may('replaceApiKey')) return null
  return (
    <>
      {party.role === 'issuer' && <RotateKey party={party} />}
      {party.has_api_key && <ReplaceApiKey id={party.id} />}
      {viewer.party?.id !== party.id && <ChangeStatus party={party} />}
    </>
  )
}
