// The console's page and files, from memory, so that every host serves the same bytes.
import type { Context } from 'hono'
import { accepts } from 'hono/accepts'
import { decodeBase64 } from 'hono/utils/encode'
import type { Asset } from '#console-assets'
import { COMMON_HEADERS } from './problem.ts'

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'font', 'connect'].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ')

export const PAGE_HEADERS = {
  ...COMMON_HEADERS,
  'content-security-policy': CONTENT_SECURITY_POLICY,
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'same-origin',
}

function send(c: Context, { type, gzip }: Asset, caching: string): Response {
  const headers = { ...PAGE_HEADERS, 'content-type': type, 'cache-control': caching, vary: 'accept-encoding' }
  const bytes = decodeBase64(gzip)
  if (accepts(c, { header: 'Accept-Encoding', supports: ['gzip'], default: 'identity' }) !== 'gzip') {
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip')), { headers })
  }
  // Without `encodeBody`, Workers would compress it again.
  const init = { headers: { ...headers, 'content-encoding': 'gzip' }, encodeBody: 'manual' }
  return new Response(bytes, init)
}

export async function sendPage(c: Context): Promise<Response> {
  return send(c, (await import('#console-assets')).page, 'no-cache')
}

export async function sendAsset(c: Context, name: string): Promise<Response> {
  const asset = (await import('#console-assets')).assets.get(name)
  return asset ? send(c, asset, 'public, max-age=31536000, immutable') : c.notFound()
}
