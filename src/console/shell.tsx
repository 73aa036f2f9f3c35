// What surrounds every page.

import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { useLocation } from 'preact-iso/router'
import { signOut } from './api.ts'
import { useAction } from './load.ts'
import { Icon } from './parts/icon.tsx'
import { Nav, type NavLink } from './parts/layout.tsx'
import { ErrorNotice } from './parts/states.tsx'
import { isReturning } from './scroll.ts'
import { useViewer } from './viewer.ts'

function Navigation(): VNode {
  const { path } = useLocation()
  const { party, public_url, may } = useViewer()
  const isOpen = !!(party ?? public_url)
  const sections: [name: string, href: string, isShown: boolean, covers?: RegExp][] = [
    ['Rankings', '/', isOpen, /^\/console(\/delegates|$)/],
    ['Alerts', '/console/alerts', !!party],
    ['Decisions', '/console/decisions', may('getDecision'), /^\/console\/(decisions|tasks)/],
    ['Parties', '/console/parties', !!party, /^\/console\/parties/],
    ['Log', '/console/log', !!party, /^\/console\/log/],
    ['Verify', '/console/verify', isOpen, /^\/console\/attestations/],
    ['Admin', '/console/admin', may('attest')],
  ]
  const links = sections
    .filter(([, , isShown]) => isShown)
    .map(([name, href, , covers]): NavLink => [name, href, path === href || !!covers?.test(path)])
  return <Nav name="Sections" links={links} />
}

/** Follows the system until it is pressed. */
function ThemeSwitch(): VNode {
  const [chosen, setChosen] = useState(localStorage.getItem('theme'))
  const isDark = chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  const other = isDark ? 'light' : 'dark'
  useLayoutEffect(() => {
    if (!chosen) return
    localStorage.setItem('theme', chosen)
    document.documentElement.style.colorScheme = chosen
  }, [chosen])
  return (
    <button type="button" class="quiet" aria-label={`Use the ${other} theme`} onClick={() => setChosen(other)}>
      <Icon name="moon" />
    </button>
  )
}

export function Shell({ children }: { children: ComponentChildren }): VNode {
  const { party, public_url } = useViewer()
  const { path } = useLocation()
  const main = useRef<HTMLElement>(null)
  const shown = useRef(path)
  const leaving = useAction(signOut)

  // Keyboards and screen readers start a new page from its top, as they would after a full load.
  useEffect(() => {
    if (shown.current === path) return
    shown.current = path
    main.current?.focus({ preventScroll: true })
    if (!isReturning()) scrollTo(0, 0)
  }, [path])

  return (
    <>
      <header class="top">
        <a class="skip button" href="#main">
          Skip to content
        </a>
        <a class="brand" href="/">
          Vouchlog
        </a>
        <Navigation />
        <div class="account">
          {party && <span title={`Role: ${party.role}`}>{party.id}</span>}
          <ThemeSwitch />
          {party && (
            <button type="button" onClick={leaving.start}>
              Sign out
            </button>
          )}
          {!party && public_url && (
            <a class="button" href="/console/sign-in">
              Sign in
            </a>
          )}
        </div>
      </header>
      <main id="main" tabIndex={-1} ref={main}>
        {leaving.error && <ErrorNotice error={leaving.error} />}
        {children}
      </main>
    </>
  )
}
