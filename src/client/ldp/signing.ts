// The HMAC of LDP's SDKs. It covers who sent which message, and not a task's input, output or provenance.
import { equalBytes } from '@noble/curves/utils.js'
import { hmac } from '@noble/hashes/hmac.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex } from '@noble/hashes/utils.js'
import { utf8 } from '#platform'
import type { Envelope, MessageBody } from '../../protocol/ldp/messages.ts'

function subjectOf(body: MessageBody): string | undefined {
  if (body.type === 'HELLO') return body.delegate_id
  if (body.type === 'SESSION_ACCEPT') return body.session_id
  if (body.type === 'SESSION_REJECT') return body.reason
  if (body.type === 'TASK_SUBMIT') return `${body.task_id}|${body.skill}`
  return 'task_id' in body ? body.task_id : undefined
}

function signatureOf({ from, to, session_id, timestamp, message_id, nonce, body }: Envelope, secret: string): string {
  const head = [from, to, session_id, timestamp, message_id, ...(nonce === undefined ? [] : [nonce])]
  return bytesToHex(hmac(sha256, utf8(secret), utf8([...head, subjectOf(body) ?? '', body.type].join('|'))))
}

export const signed = (message: Envelope, secret: string): Envelope => ({
  ...message,
  signature: signatureOf(message, secret),
  signature_algorithm: 'hmac-sha256',
})

export const isSignedWith = (message: Envelope, secret: string): boolean =>
  equalBytes(utf8(message.signature ?? ''), utf8(signatureOf(message, secret)))
