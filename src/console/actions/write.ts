// A form's write: tried while it is filled in, and then sent.
import { useEffect, useRef, useState } from 'preact/hooks'
import { type CallOptions, newIdempotencyKey } from '../../client/client.ts'
import { fail } from '../../protocol/errors.ts'
import type { Input, Reply } from '../../protocol/routes/index.ts'
import type { Preview, Previewable } from '../../protocol/routes/previews.ts'
import { api } from '../api.ts'
import { type Load, useAction, useLoad } from '../load.ts'
import { type FieldSpec, TYPING_PAUSE_MS } from '../parts/fields.tsx'

/** What has been filled in. Blank fields are absent. */
export type Values = Record<string, string | undefined>

export interface WriteSpec<O extends Previewable> {
  operation: O
  /** Undefined if the form changes nothing yet. */
  input: (values: Values) => Input<O> | undefined | Promise<Input<O>>
}

const ROWS_SHOWN = 8

/** `text`, once it has stayed the same for a moment. */
function useSettled(text: string): string {
  const [settled, setSettled] = useState(text)
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [text])
  return settled
}

/** It is null until the form is filled in, and `busy` while it is about other values than these. */
export function usePreview<O extends Previewable>(
  { operation, input }: WriteSpec<O>,
  fields: FieldSpec[],
  values: Values,
): Load<Preview | null> {
  // A reason changes nothing but the log's free text, so the preview does not wait for one.
  const tried: Values = { ...values, reason: 'a preview' }
  const isFilled = fields.every(({ name, input }) => !input?.required || tried[name] !== undefined)
  const latest = JSON.stringify(isFilled && tried)
  const settled = useSettled(latest)
  const load = useLoad(async () => {
    const filled: Values | false = JSON.parse(settled)
    const asked = filled && (await input(filled))
    return asked ? api.preview({ operation, input: asked, limit: ROWS_SHOWN }) : null
  }, [settled])
  const busy = load.busy || settled !== latest
  return { ...load, busy: isFilled && busy, error: busy ? undefined : load.error, data: isFilled ? load.data : null }
}

interface Write<O extends Previewable> {
  reply?: Reply<O>
  error?: Error
  busy: boolean
  wasSent: boolean
  send(): void
  forgetError(): void
}

export function useWrite<O extends Previewable>({ operation, input }: WriteSpec<O>, values: Values): Write<O> {
  // The same request keeps its key, so that sending it again after a lost answer gets that answer.
  const keys = useRef(new Map<string, string>()).current
  const { data, error, busy, start, clear } = useAction(async (filled: Values) => {
    const asked = (await input(filled)) ?? fail('INVALID_REQUEST', 'Nothing has been changed.')
    const request = JSON.stringify(asked)
    if (!keys.has(request)) keys.set(request, newIdempotencyKey())
    const send = api[operation] as (input: unknown, options: CallOptions) => Promise<unknown>
    return (await send(asked, { idempotencyKey: keys.get(request) })) as Reply<O>
  })
  const forgetError = (): void => error && clear()
  return { reply: data, error, busy, wasSent: keys.size > 0, send: () => start(values), forgetError }
}
