// A change to the registry: a button, a dialog that says what will change, and then what did.
import type { ComponentChildren, VNode } from 'preact'
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { announce } from '../api.ts'
import { useAction } from '../load.ts'
import { Code } from '../parts/code.tsx'
import { Field, type FieldSpec, onSubmit } from '../parts/fields.tsx'
import { ErrorNotice, Message } from '../parts/states.tsx'
import { ResultNotice } from '../parts/verdict.tsx'

/** What has been filled in. Blank fields are absent. */
export type Values = Record<string, string | undefined>

export interface Done {
  title: string
  log_index: number
  more?: ComponentChildren
}

interface ActionProps {
  name: string
  tone?: 'primary' | 'danger'
  fields?: (values: Values) => (FieldSpec | false)[]
  initial?: Values
  effect: (values: Values) => ComponentChildren
  run: (values: Values) => Promise<Done>
}

export const REASON: FieldSpec = { name: 'reason', title: 'Reason' }

function Dialog({ name, tone, fields, initial, effect, run, onClose }: ActionProps & { onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const heading = useId()
  const [typed, setTyped] = useState(initial ?? {})
  const { data: done, error, busy, start } = useAction(run)
  const shown = fields?.(typed).filter((field) => field !== false) ?? []
  const values = Object.fromEntries(shown.map((field) => [field.name, typed[field.name]?.trim() || undefined]))
  const close = (): void => dialog.current?.close()
  useLayoutEffect(() => dialog.current?.showModal(), [])
  useLayoutEffect(() => done && dialog.current?.querySelector<HTMLElement>('.primary')?.focus(), [done])

  // Pages reload only after the dialog closes, since a reload could remove it while it shows a new key.
  function closed(): void {
    onClose()
    if (done) announce('changed')
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={closed}
      onCancel={(event) => busy && event.preventDefault()}
    >
      <h2 id={heading}>{name}</h2>
      {done ? (
        <div class="stack">
          <ResultNotice passed title={done.title}>
            Logged as entry {done.log_index}.
          </ResultNotice>
          {done.more}
          <div class="actions">
            <button type="button" class="primary" onClick={close}>
              Done
            </button>
          </div>
        </div>
      ) : (
        <form class="stack" onSubmit={onSubmit(() => start(values))}>
          {shown.length > 0 && (
            <div class="fields">
              {shown.map((field) => (
                <Field
                  key={field.name}
                  {...field}
                  value={typed[field.name] ?? ''}
                  onInput={(value) => setTyped((before) => ({ ...before, [field.name]: value }))}
                />
              ))}
            </div>
          )}
          <div class={`notice ${tone === 'danger' ? 'warn' : ''}`}>
            <Message title="What will change">{effect(values)}</Message>
          </div>
          {error && <ErrorNotice error={error} />}
          <div class="actions">
            <button type="button" disabled={busy} onClick={close}>
              Cancel
            </button>
            <button type="submit" class={tone === 'danger' ? 'primary bad' : 'primary'} disabled={busy}>
              Confirm
            </button>
          </div>
        </form>
      )}
    </dialog>
  )
}

export function Action(props: ActionProps): VNode {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <button type="button" class={props.tone} onClick={() => setOpen(true)}>
        {props.name}
      </button>
      {isOpen && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  )
}

export const NewKey = ({ apiKey }: { apiKey: string }): VNode => (
  <>
    <p>Copy this API key now. It is not stored, and will not be shown again.</p>
    <Code name="the API key" text={apiKey} />
  </>
)
