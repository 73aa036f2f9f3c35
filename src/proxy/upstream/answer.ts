// Reads a provider's successful reply, whole or as a stream, and finds out whether it really is an answer.
import { StringDecoder } from 'node:string_decoder'
import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { LdpError } from '../../protocol/errors.ts'
import { membersOf, objectText } from '../json-members.ts'
import { listOf, objectIn } from '../protocols/json.ts'
import type { Protocol, Reading } from '../protocols/protocol.ts'
import { cutShort, errorInAnswer, invalidReply } from './failures.ts'
import { ANSWER_BYTES, readAnswer, tooLong } from './limits.ts'
import type { ProviderReply } from './provider.ts'

/** Takes a stream's text as it comes. It returns a promise if the stream must pause. */
export type Forward = (text: string) => Promise<void> | undefined

function asFailure(error: unknown): never {
  throw error instanceof LdpError ? error : cutShort()
}

/** Runs `read`. JSON can parse, and still be nested too deep to be written again. */
function readable<T>(read: () => T): T {
  try {
    return read()
  } catch (error) {
    const isOverLimit = error instanceof RangeError || error instanceof LdpError
    throw isOverLimit ? invalidReply('is nested too deep, or has too many values') : error
  }
}

/** Returns the provider's own bytes. */
export async function readWhole({ body }: ProviderReply, protocol: Protocol, reading: Reading): Promise<Buffer> {
  const bytes = await readAnswer(body).catch(asFailure)
  const json = objectIn(bytes.toString())
  const error = json && protocol.errorIn(json)
  if (error) throw readable(() => errorInAnswer(error))
  if (!json || !readable(() => protocol.readAnswer(json, reading)))
    throw invalidReply("is not in the caller's protocol")
  return bytes
}

function eventText({ event, id }: EventSourceMessage, data: string): string {
  const head = (event === undefined ? '' : `event: ${event}\n`) + (id === undefined ? '' : `id: ${id}\n`)
  return `${head}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`
}

/** How long a provider has to close a stream after its last event. A connection that it closes can be used again. */
const CLOSING_MS = 1000

/**
 * Forwards whole events only, so that an error event can follow wherever the stream breaks. Nothing is forwarded before
 * the first event that is no error. The last event is returned instead, for when the call has been accounted for.
 */
export function readStream(
  reply: ProviderReply,
  protocol: Protocol,
  reading: Reading,
  forward: Forward,
): Promise<string> {
  const { body, hidesUsage } = reply
  const decoder = new StringDecoder()
  let pending = ''
  let hasBegun = false
  let last: string | undefined
  let failure: LdpError | undefined

  function onEvent(message: EventSourceMessage): void {
    if (failure || last !== undefined) return
    const { data } = message
    const json = objectIn(data)
    const error = json && protocol.errorIn(json)
    if (error) failure = errorInAnswer(error)
    else if (json ? protocol.readEvent(json, reading) : data === '[DONE]' && protocol.name === 'chat') {
      if (json || hasBegun) last = eventText(message, data)
      else failure = invalidReply('is an empty stream')
    } else if (!json && body.readableEnded) return
    else if (!json || !hidesUsage || json.usage === undefined) pending += eventText(message, data)
    else if (listOf(json.choices).length > 0 || !json.usage)
      pending += eventText(message, objectText(membersOf(data), { usage: undefined }))
    hasBegun ||= !error
    if (reading.text.length + reading.toolCallBytes > ANSWER_BYTES) failure = tooLong()
  }

  const parser = createParser({
    maxBufferSize: ANSWER_BYTES,
    onEvent: (message) => readable(() => onEvent(message)),
    onComment(comment) {
      if (hasBegun) pending += `: ${comment}\n\n`
    },
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') failure = tooLong()
    },
  })

  return new Promise((resolve, reject) => {
    const stop = (error: unknown): void => {
      reject(error)
      body.off('data', onData).destroy()
    }
    function onData(chunk: Buffer): void {
      try {
        parser.feed(decoder.write(chunk))
        const paused = pending ? forward(pending) : undefined
        pending = ''
        if (failure) throw failure
        if (last !== undefined) finish(last)
        else if (paused) {
          body.pause()
          paused.then(() => body.resume(), stop)
        }
      } catch (error) {
        stop(error)
      }
    }
    function finish(text: string): void {
      resolve(text)
      const timer = setTimeout(() => body.destroy(), CLOSING_MS).unref()
      body.off('data', onData).once('close', () => clearTimeout(timer))
    }
    body.on('data', onData).on('error', () => reject(cutShort()))
    body.on('end', () => {
      if (failure || last !== undefined) return
      // Some servers leave out the blank line after their last event, or chat's `[DONE]`. Half an event is dropped.
      try {
        parser.feed('\n\n')
      } catch (error) {
        return reject(error)
      }
      if (last !== undefined || (reading.isComplete && !failure)) resolve(pending + (last ?? ''))
      else reject(failure ?? cutShort())
    })
  })
}
