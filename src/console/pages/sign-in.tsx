import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { useLocation } from 'preact-iso/router'
import { announce, signIn } from '../api.ts'
import { useAction } from '../load.ts'
import { Field, onSubmit, REQUIRED } from '../parts/fields.tsx'
import { Page } from '../parts/layout.tsx'
import { ErrorNotice } from '../parts/states.tsx'

const PASSWORD = { type: 'password', ...REQUIRED } as const

/** It stands in for the page that was asked for, which appears once the key is accepted. */
export function SignInPage(): VNode {
  const { path, route } = useLocation()
  const [key, setKey] = useState('')
  const { error, busy, start } = useAction(async (apiKey: string) => {
    await signIn(apiKey)
    if (path === '/console/sign-in') route('/', true)
    announce('session')
  })
  return (
    <form class="card sign-in" onSubmit={onSubmit(() => start(key))}>
      <Page title="Sign in" about="You will see and do what your API key may.">
        <Field name="api_key" title="API key" input={PASSWORD} value={key} onInput={setKey} />
        {error && <ErrorNotice error={error} />}
        <button type="submit" class="primary" aria-busy={busy}>
          Sign in
        </button>
        <p class="about">
          The first admin's key is in <code>admin.key</code>, in the server's keys folder. An admin gives everyone else
          theirs.
        </p>
      </Page>
    </form>
  )
}
