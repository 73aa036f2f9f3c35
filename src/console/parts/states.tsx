// Loading, empty and failed.
import type { ComponentChildren, VNode } from 'preact'
import { LdpError } from '../../protocol/errors.ts'
import { label } from '../format.ts'
import type { Load } from '../load.ts'

type Titled = { title: string; children?: ComponentChildren }

export const Message = ({ title, children, kind }: Titled & { kind?: string }): VNode => (
  <div class={kind}>
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
)

export function ErrorNotice({ error, retry }: { error: Error; retry?: () => void }): VNode {
  const known = error instanceof LdpError ? error : undefined
  return (
    <div class="notice bad" role="alert">
      <Message title={known ? label(known.code.toLowerCase()) : 'Something went wrong'}>{error.message}</Message>
      {retry && known?.retryable !== false && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  )
}

export function Loaded<T>({ load, children }: { load: Load<T>; children: (data: T) => ComponentChildren }): VNode {
  if (load.error) return <ErrorNotice error={load.error} retry={load.reload} />
  if (load.data === undefined) return <div class="skeleton" role="status" aria-label="Loading" aria-busy="true" />
  return (
    <div class="stack" aria-busy={load.busy}>
      {children(load.data)}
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
