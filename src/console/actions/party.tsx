// Changing a party's keys and standing.
import type { VNode } from 'preact'
import type { Principal } from '../../protocol/routes/parties.ts'
import { Code } from '../parts/code.tsx'
import { REQUIRED } from '../parts/fields.tsx'
import { useViewer } from '../viewer.ts'
import { Action, REASON } from './action.tsx'
import { Amend } from './amend.tsx'
import { PUBLIC_KEY, pastedKey } from './settings.ts'

function ChangeStatus({ party: { id, status } }: { party: Principal }): VNode {
  const isActive = status === 'active'
  return (
    <Action
      name={isActive ? 'Suspend' : 'Reinstate'}
      subject={id}
      tone={isActive ? 'danger' : undefined}
      fields={() => [REASON]}
      operation="setStatus"
      input={({ reason }) => ({ id, status: isActive ? ('suspended' as const) : ('active' as const), reason })}
      done={(changed) => ({ title: `${id} is ${changed.status}` })}
    />
  )
}

function ReplaceApiKey({ id }: { id: string }): VNode {
  const more = useViewer().party?.id === id && <p>You will need it to sign in again.</p>
  return (
    <Action
      name="Replace API key"
      subject={id}
      operation="replaceApiKey"
      input={() => ({ id })}
      done={(apiKey) => ({ title: `${id} has a new API key`, apiKey, more })}
    />
  )
}

function RotateKey({ party: { id, keys } }: { party: Principal }): VNode {
  const own = { ...PUBLIC_KEY, hint: 'A JWK or a PEM, since it keeps its own key', input: REQUIRED }
  return (
    <Action
      name="Rotate signing key"
      subject={id}
      fields={() => [keys?.at(-1)?.hosted ? PUBLIC_KEY : own]}
      operation="rotateKey"
      input={async (values) => ({ id, public_jwk: await pastedKey(values) })}
      done={({ did }) => ({ title: `${id} has a new signing key`, more: <Code name="the new DID" text={did} /> })}
    />
  )
}

export function PartyActions({ party }: { party: Principal }): VNode | null {
  const viewer = useViewer()
  if (!viewer.actsFor(party.id) || !viewer.may('preview')) return null
  return (
    <>
      {viewer.may('amend') && <Amend party={party} />}
      {party.role === 'issuer' && <RotateKey party={party} />}
      {party.has_api_key && <ReplaceApiKey id={party.id} />}
      {viewer.party?.id !== party.id && <ChangeStatus party={party} />}
    </>
  )
}
