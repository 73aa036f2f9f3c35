// The text of a card, from a file or from an address. No key is ever sent to that address.
import { stat } from 'node:fs/promises'
import { text as wholeText } from 'node:stream/consumers'
import { readOffer } from '../../../a2a/registration.ts'
import { bounded } from '../../../client/bounded.ts'
import { openSource } from '../../../importers/files/source.ts'
import { fail, LdpError, ldpError, quote } from '../../../protocol/errors.ts'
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

async function get(url: URL, signal: AbortSignal, redirects = 0): Promise<Response> {
  const headers = { accept: 'application/json', 'a2a-version': '1.0' }
  const response = await fetch(url, { headers, signal, redirect: 'manual' })
  const location = response.headers.get('location')
  if (response.ok || location === null) return response
  await response.body?.cancel()
  // Whoever serves a card must not steer this machine to other services that it can reach.
  const next = new URL(location, url)
  if (next.origin !== url.origin && next.origin !== `https://${url.host}`) {
    fail(
      'INVALID_FILE',
      `it redirects to another site, ${quote(next.href)}: if you trust that address, give it instead`,
    )
  }
  return redirects < MAX_REDIRECTS ? get(next, signal, redirects + 1) : fail('INVALID_FILE', 'it redirects too often')
}

async function readBody(response: Response): Promise<string> {
  return new TextDecoder('utf-8', { fatal: true }).decode(await bounded(response, MAX_BYTES, tooLarge).arrayBuffer())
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
    readOffer(text)
    return true
  } catch {
    return false
  }
}

async function lookAt(url: URL, signal: AbortSignal): Promise<{ text?: string; answer: string }> {
  const response = await get(url, signal)
  const isPage = response.headers.get('content-type')?.startsWith('text/html')
  if (response.ok && !isPage) return { text: await readBody(response), answer: 'with something else' }
  await response.body?.cancel()
  return { answer: response.ok ? 'with a web page' : String(response.status) }
}

export async function fetchCard(address: string): Promise<string> {
  const signal = AbortSignal.timeout(TIMEOUT_MS)
  const answers: string[] = []
  // The agent's own address may lead to a login page, say, while its card is open to all.
  let refusal: LdpError | undefined
  try {
    const url = new URL(address)
    if (url.username || url.password) fail('INVALID_REQUEST', 'it holds a login: download the card, and give the file')
    const candidates = candidatesFor(url)
    for (const candidate of candidates) {
      const found = await lookAt(candidate, signal).catch((error) => {
        if (!(error instanceof LdpError)) throw error
        refusal ??= error
      })
      if (found?.text !== undefined && (candidates.length === 1 || isCard(found.text))) return found.text
      if (found) answers.push(`${candidate.pathname} answered ${found.answer}`)
    }
    if (refusal) throw refusal
  } catch (error) {
    if (error instanceof LdpError) throw error
    const { message, cause } = error as Error & { cause?: Error }
    const why = signal.aborted ? `no whole answer in ${TIMEOUT_MS / 1000} seconds` : cause?.message || message
    fail('UNREACHABLE', `it could not be fetched: ${why}`)
  }
  return fail('NOT_FOUND', `no card is there: ${answers.join(', ')}`)
}
