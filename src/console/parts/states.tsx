// Loading, empty, failed and done.
import type { ComponentChildren, VNode } from 'preact'
import { isRegistryDown } from '../../client/client.ts'
import { LdpError } from '../../protocol/errors.ts'
import { FIRST_PAGE, useQuery } from '../addresses.ts'
import { announce } from '../api.ts'
import { errorInWords, isAboutPaging } from '../errors.ts'
import type { Load } from '../load.ts'
import { Icon } from './icon.tsx'

type Titled = { title: string; children?: ComponentChildren }

export const Message = ({ title, children, kind }: Titled & { kind?: string }): VNode => (
  <div class={kind}>
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
)

export function ResultNotice(props: { passed: boolean; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class={`notice outcome ${props.passed ? 'good' : 'bad'}`} role="status">
      <Icon name={props.passed ? 'passed' : 'failed'} />
      <Message title={props.title}>{props.children}</Message>
    </div>
  )
}

export function FirstPage(): VNode {
  return <a href={useQuery().changed(FIRST_PAGE)}>First page</a>
}

export function ErrorNotice({ error, retry }: { error: Error; retry?: () => void }): VNode {
  const { title, text } = errorInWords(error)
  return (
    <div class="notice bad" role="alert">
      <Message title={title}>{text}</Message>
      {isAboutPaging(error) && <FirstPage />}
      {retry && (!(error instanceof LdpError) || isRegistryDown(error)) && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  )
}

const Stale = ({ error }: { error: Error }): VNode => (
  <div class="notice warn stale" role="status">
    <Message title="This may be out of date">{Object.values(errorInWords(error)).join('. ')}</Message>
    <button type="button" onClick={() => announce('changed')}>
      Try again
    </button>
  </div>
)

export function Loaded<T>({ load, children }: { load: Load<T>; children: (data: T) => ComponentChildren }): VNode {
  const { data, error, busy, reload } = load
  if (error && data === undefined) return <ErrorNotice error={error} retry={reload} />
  if (data === undefined) return <div class="skeleton" role="status" aria-label="Loading" aria-busy="true" />
  return (
    <div class="stack" aria-busy={busy}>
      {error && <Stale error={error} />}
      {children(data)}
    </div>
  )
}

export const Empty = (props: Titled): VNode => <Message kind="empty" {...props} />

export const Notes = ({ notes }: { notes: string[] }): VNode[] =>
  notes.map((note) => (
    <p key={note} class="notice">
      {note}
    </p>
  ))
