import type { ComponentChildren, VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { UNKNOWN } from '../format.ts'

interface Titled {
  title: string
  about?: ComponentChildren
  actions?: ComponentChildren
  children?: ComponentChildren
}

const Heading = ({ about, actions, children }: Omit<Titled, 'title'>): VNode => (
  <div class="heading">
    <div>
      {children}
      {about && <p class="about">{about}</p>}
    </div>
    {actions && <div class="actions">{actions}</div>}
  </div>
)

export function Page({ kind, title, about, actions, children }: Titled & { kind?: string }): VNode {
  useEffect(() => {
    document.title = `${title} · Vouchlog`
  }, [title])
  return (
    <>
      <Heading about={about} actions={actions}>
        {kind && <p class="kind">{kind}</p>}
        <h1>{title}</h1>
      </Heading>
      {children}
    </>
  )
}

export function Card({ title, about, actions, children }: Titled): VNode {
  return (
    <section class="card">
      <Heading about={about} actions={actions}>
        <h2>{title}</h2>
      </Heading>
      {children}
    </section>
  )
}

export const Disclosure = ({ title, children }: { title: string; children: VNode }): VNode => (
  <details>
    <summary>{title}</summary>
    {children}
  </details>
)

const ABSENT: unknown[] = [undefined, null, false, '', UNKNOWN]

/** Named values, without those that are absent. `figures` are set large, in a row. */
export function Facts({ of, figures }: { of: Record<string, ComponentChildren>; figures?: boolean }): VNode {
  return (
    <dl class={figures ? 'figures' : 'facts'}>
      {Object.entries(of)
        .filter(([, value]) => !ABSENT.includes(value))
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  )
}

export type NavLink = [text: string, href: string, isCurrent: boolean]

/** Links to other pages or, as `tabs`, to other views of this one. */
export const Nav = ({ name, links, tabs }: { name: string; links: NavLink[]; tabs?: boolean }): VNode => (
  <nav class={tabs ? 'tabs' : undefined} aria-label={name}>
    {links.map(([text, href, isCurrent]) => (
      <a key={href} href={href} aria-current={isCurrent ? (tabs ? 'true' : 'page') : undefined}>
        {text}
      </a>
    ))}
  </nav>
)
