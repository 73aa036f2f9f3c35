// A change to the registry: a button, a dialog in which the registry says what will change, and then what did.
import type { ComponentChildren, VNode } from 'preact'
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { isRegistryDown } from '../../client/client.ts'
import type { Reply } from '../../protocol/routes/index.ts'
import type { Previewable } from '../../protocol/routes/previews.ts'
import { announce } from '../api.ts'
import { hasCode } from '../errors.ts'
import { dateTime } from '../format.ts'
import { Code } from '../parts/code.tsx'
import { Field, type FieldSpec, onSubmit } from '../parts/fields.tsx'
import { SignInForm } from '../parts/sign-in-form.tsx'
import { ErrorNotice, ResultNotice } from '../parts/states.tsx'
import { WhatWillChange } from './preview.tsx'
import { usePreview, useWrite, type Values, type WriteSpec } from './write.ts'

export interface Done {
  title: string
  /** A new API key, which is shown only once. */
  apiKey?: { api_key: string; expires_at?: string }
  more?: ComponentChildren
}

interface ActionProps<O extends Previewable> extends WriteSpec<O> {
  name: string
  /** What it is done to, for the dialog's heading. */
  subject?: string
  tone?: 'primary' | 'danger'
  fields?: (values: Values) => (FieldSpec | false)[]
  initial?: Values
  done: (reply: Reply<O>) => Done
}

export const REASON: FieldSpec = { name: 'reason', title: 'Reason' }

function Outcome({ of, log_index, close }: { of: Done; log_index: number; close: () => void }): VNode {
  const outcome = useRef<HTMLDivElement>(null)
  // The focus is kept off Done, and a double click is ignored, so that confirming twice closes nothing unread.
  useLayoutEffect(() => outcome.current?.focus(), [])
  return (
    <div class="stack" tabIndex={-1} ref={outcome}>
      <ResultNotice passed title={of.title}>
        Logged as entry {log_index}.
      </ResultNotice>
      {of.apiKey && <p>Copy this API key now. It is not stored, and will not be shown again.</p>}
      {of.apiKey && <Code name="the API key" text={of.apiKey.api_key} />}
      {of.apiKey?.expires_at && <p>It is valid until {dateTime(of.apiKey.expires_at)}.</p>}
      {of.more}
      <div class="actions">
        <button type="button" class="primary closes" onClick={({ detail }) => detail > 1 || close()}>
          Done
        </button>
      </div>
    </div>
  )
}

function Dialog<O extends Previewable>({ onClose, ...action }: ActionProps<O> & { onClose: () => void }): VNode {
  const { name, subject, tone, fields, initial = {} } = action
  const dialog = useRef<HTMLDialogElement>(null)
  const [heading, form] = [useId(), useId()]
  const [typed, setTyped] = useState(initial)
  const [isHeldOpen, setHeldOpen] = useState(false)
  const shown = fields?.(typed).filter((field) => field !== false) ?? []
  const values = Object.fromEntries(shown.map((field) => [field.name, typed[field.name]?.trim() || undefined]))
  const preview = usePreview(action, shown, values)
  const write = useWrite(action, values)
  const done = write.reply && action.done(write.reply)
  const error = write.error ?? preview.error
  const wouldLose = done ? !!done.apiKey : shown.some(({ name }) => (typed[name] ?? '') !== (initial[name] ?? ''))
  const close = (): void => dialog.current?.close()
  useLayoutEffect(() => dialog.current?.showModal(), [])

  // Pages reload only after the dialog closes, since a reload could remove it while it shows a new key.
  function closed(): void {
    onClose()
    announce(write.wasSent ? 'changed' : 'lapse')
  }

  // Browsers let a page refuse only the first `cancel` in a row, so the key itself is stopped too.
  function holdOpen(event: Event): void {
    if (!wouldLose && !write.busy) return
    event.preventDefault()
    setHeldOpen(true)
    dialog.current?.querySelector<HTMLElement>('.closes')?.focus()
  }

  function edit(field: string, value: string): void {
    setTyped((before) => ({ ...before, [field]: value }))
    write.forgetError()
  }

  function signedIn(): void {
    write.forgetError()
    preview.reload()
    dialog.current?.querySelector<HTMLElement>('.closes')?.focus()
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={closed}
      onCancel={holdOpen}
      onKeyDown={(event) => event.key === 'Escape' && holdOpen(event)}
    >
      <h2 id={heading}>{subject ? `${name}: ${subject}` : name}</h2>
      {done ? (
        <Outcome of={done} log_index={(write.reply as { log_index: number }).log_index} close={close} />
      ) : (
        <div class="stack">
          <form id={form} class="fields" onSubmit={onSubmit(() => preview.busy || write.busy || write.send())}>
            {shown.map((field) => (
              <Field
                key={field.name}
                {...field}
                value={typed[field.name] ?? ''}
                onInput={(value) => edit(field.name, value)}
              />
            ))}
          </form>
          <WhatWillChange load={preview} isGrave={tone === 'danger'} />
          <div class="stack foot">
            {error && <ErrorNotice error={error} retry={write.error ? undefined : preview.reload} />}
            {isRegistryDown(write.error) && <p>It may have been logged. Confirm again: it will not be logged twice.</p>}
            {hasCode(error, 'UNAUTHENTICATED') && <SignInForm onSignedIn={signedIn} />}
            <div class="actions">
              <small role="status">{isHeldOpen && wouldLose && 'Cancel discards what you typed.'}</small>
              <button type="button" class="closes" aria-disabled={write.busy} onClick={() => write.busy || close()}>
                Cancel
              </button>
              <button
                type="submit"
                form={form}
                class={tone === 'danger' ? 'primary bad' : 'primary'}
                aria-disabled={preview.busy || write.busy}
              >
                Confirm
              </button>
            </div>
          </div>
        </div>
      )}
    </dialog>
  )
}

export function Action<O extends Previewable>(props: ActionProps<O>): VNode {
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
