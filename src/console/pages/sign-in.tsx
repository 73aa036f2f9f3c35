import type { VNode } from 'preact'
import { useLocation } from 'preact-iso/router'
import { Page } from '../parts/layout.tsx'
import { SignInForm } from '../parts/sign-in-form.tsx'

/** It stands in for the page that was asked for, which appears once the key is accepted. */
export function SignInPage(): VNode {
  const { path, route } = useLocation()
  return (
    <div class="card sign-in">
      <Page title="Sign in" about="You will see and do what your API key may.">
        <SignInForm onSignedIn={() => path === '/console/sign-in' && route('/', true)} />
        <p class="about">
          The first admin's key is the server's <code>VOUCHLOG_ADMIN_KEY</code>, or else is in <code>admin.key</code> in
          its keys folder. An admin gives everyone else theirs.
        </p>
      </Page>
    </div>
  )
}
