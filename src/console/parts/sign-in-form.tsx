import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { signIn } from '../api.ts'
import { useAction } from '../load.ts'
import { Field, onSubmit, REQUIRED } from './fields.tsx'
import { ErrorNotice } from './states.tsx'

const PASSWORD = { type: 'password', ...REQUIRED } as const

export function SignInForm({ onSignedIn }: { onSignedIn: () => void }): VNode {
  const [key, setKey] = useState('')
  const { error, busy, start } = useAction((apiKey: string) => signIn(apiKey).then(onSignedIn))
  return (
    <form class="stack" onSubmit={onSubmit(() => start(key))}>
      <Field name="api_key" title="API key" input={PASSWORD} value={key} onInput={setKey} />
      {error && <ErrorNotice error={error} />}
      <button type="submit" class="primary" aria-busy={busy}>
        Sign in
      </button>
    </form>
  )
}
