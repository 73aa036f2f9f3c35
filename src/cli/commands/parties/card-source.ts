// The text of a card, from a file or from an address. No key is ever sent to that address.
import { isUtf8 } from 'node:buffer'
import { stat } from 'node:fs/promises'
import { text as wholeText } from 'node:stream/consumers'
import { parseCard } from '../../../a2a/registration.ts'
import { boundedFetch, type FetchError, limitBody } from '../../../client/bounded-fetch.ts'
import { openSource } from '../../../importers/files/source.ts'
import { fail, type LdpError, ldpError, quote } from '../../../protocol/errors.ts'
import { rereadable } from '../../input.ts'

const MAX_BYTES = 256 * 1024
const TIMEOUT_MS = 10_000
const MAX_REDIRECTS = 5
/** A2A from v0.3, A2A v0.2, and LDP's two. */
const WELL_KNOWN = [
  '/.well-known/agent-card.json',
  '/.well-known/agent.json',
  '/.well-known/ldp-identity',
  '/ldp/identity',
]

export const isUrl = (place: string): boolean => /^https?:\/\//i.test(place)

const tooLarge = (): LdpError => ldpError('TOO_LARGE', `it is over the limit of ${MAX_BYTES / 1024} KiB for a card`)

export async function readCardFile(given: string): Promise<string> {
  const path = await rereadable(given)
  if ((await stat(path)).size > MAX_BYTES) throw tooLarge()
  const { encoding, text } = await openSource(path, {})
  // A guessed code page could misspell the name, which becomes the id.
  return /^utf/i.test(encoding) ? wholeText(text()) : fail('INVALID_FILE', 'it is not Unicode text: save it as UTF-8')
}

function redirectTarget(location: string, from: URL): URL {
  if (!URL.canParse(location, from.href))
    fail('INVALID_FILE', `it redirects to ${quote(location)}, which is not a valid URL`)
  // Whoever serves a card must not steer this machine to other services that it can reach.
  const next = new URL(location, from)
  if (next.origin === from.origin || next.origin === `https://${from.host}`) return next
  return fail(
    'INVALID_FILE',
    `it redirects to another site, ${quote(next.href)}: if you trust that address, give it instead`,
  )
}

/** What an address answers: `text` if that may be a card, and `answer` to tell the user if it is not one. */
function probe(url: URL, timeout: AbortSignal, redirects = 0): Promise<{ text?: string; answer: string }> {
  const headers = { accept: 'application/json', 'a2a-version': '1.0' }
  const unreachable = ({ cause, message }: FetchError): string =>
    `it could not be fetched: ${timeout.aborted ? `no whole answer in ${TIMEOUT_MS / 1000} seconds` : cause?.message || message}`
  return boundedFetch(url, { headers, timeout, unreachable }, async (response) => {
    if (response.ok && !response.headers.get('content-type')?.startsWith('text/html')) {
      const bytes = await limitBody(response, MAX_BYTES, tooLarge).arrayBuffer()
      if (!isUtf8(bytes)) fail('INVALID_FILE', 'what it serves is not UTF-8 text')
      return { text: new TextDecoder().decode(bytes), answer: 'with something else' }
    }
    await response.body?.cancel()
    if (response.ok) return { answer: 'with a web page' }
    const location = response.headers.get('location')
    if (location === null) return { answer: String(response.status) }
    const next = redirectTarget(location, url)
    return redirects < MAX_REDIRECTS
      ? probe(next, timeout, redirects + 1)
      : fail('INVALID_FILE', 'it redirects too often')
  })
}

/** An agent may live below a path, and what answers at that path itself is then the agent, not its card. */
function candidatesFor(url: URL): URL[] {
  if (url.search || url.pathname.endsWith('.json') || url.pathname.includes('/.well-known/')) return [url]
  const base = url.pathname.replace(/\/+$/, '')
  const below = WELL_KNOWN.map((path) => new URL(url.origin + base + path))
  return base === '' ? below : [url, ...below]
}

function isCard(text: string): boolean {
  try {
    parseCard(text)
    return true
  } catch {
    return false
  }
}

export async function fetchCard(address: string): Promise<string> {
  const url = URL.canParse(address) ? new URL(address) : fail('INVALID_REQUEST', 'it is not a valid URL')
  if (url.username || url.password) fail('INVALID_REQUEST', 'it holds a login: download the card, and give the file')
  const timeout = AbortSignal.timeout(TIMEOUT_MS)
  const candidates = candidatesFor(url)
  const answers: string[] = []
  // A refusal waits until the end, since the agent's own address may lead to a login page while its card is open to all.
  let refusal: LdpError | undefined
  for (const candidate of candidates) {
    const found = await probe(candidate, timeout).catch((error: LdpError) => {
      if (error.code === 'UNREACHABLE') throw error
      refusal ??= error
    })
    if (found?.text !== undefined && (candidates.length === 1 || isCard(found.text))) return found.text
    if (found) answers.push(`${candidate.pathname} answered ${found.answer}`)
  }
  throw refusal ?? ldpError('NOT_FOUND', `no card is there: ${answers.join(', ')}`)
}
