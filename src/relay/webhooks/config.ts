// The section `webhooks` of the relay's file.
import { z } from 'zod'
import { sha256, toBase64url } from '#platform'
import { type Environment, requireUrl, secretIn } from '../../config/file.ts'
import { fail } from '../../protocol/errors.ts'
import { EventFilters } from '../../protocol/routes/events.ts'
import { Id } from '../../protocol/values.ts'
import type { Job } from '../job.ts'
import { deliveryJob } from './delivery.ts'
import { type Format, SLACK, standardWebhooks } from './formats.ts'

const Webhook = EventFilters.extend({
  name: Id.optional(),
  url: z.string().optional(),
  url_env: z.string().optional(),
  secret_env: z.string().optional(),
  format: z.enum(['standard', 'slack']).default('standard'),
})

export const Webhooks = z.array(Webhook).max(100).default([])

const LEAST_KEY_BYTES = 16
const KEY_FORM = 'whsec_ and then base64, as `echo whsec_$(openssl rand -base64 32)` prints'

function signedWith(place: string, secrets: string | undefined): Format {
  if (secrets === undefined)
    fail('INVALID_FILE', `${place}: name a variable that holds ${KEY_FORM}; or give format: slack`)
  const keys = secrets.split(/ +/).map((secret) => {
    const text = secret.replace(/^whsec_/, '')
    const key = Buffer.from(text, 'base64')
    if (z.base64().safeParse(text).success && key.length >= LEAST_KEY_BYTES) return key
    return fail(
      'INVALID_FILE',
      `${place}: the secret must have at least ${LEAST_KEY_BYTES} bytes, written as ${KEY_FORM}`,
    )
  })
  return standardWebhooks(keys)
}

export function webhookJobs(webhooks: z.infer<typeof Webhooks>, env: Environment): Job[] {
  return webhooks.map(({ name, url: given, url_env, secret_env, format, ...filters }, position) => {
    const place = `webhooks[${position}]`
    if ((given === undefined) === (url_env === undefined)) fail('INVALID_FILE', `${place}: give either url or url_env`)
    const url = given ?? (secretIn(env, `${place}.url_env`, url_env) as string)
    requireUrl(`${place}.${url_env ? 'url_env' : 'url'}`, url)
    const secret = secretIn(env, `${place}.secret_env`, secret_env)
    // A path can be a secret, so only its digest tells two webhooks at one origin apart.
    const label = name ?? url_env ?? `${new URL(url).origin} ${toBase64url(sha256(url)).slice(0, 6)}`
    return deliveryJob(`webhook ${label}`, {
      url,
      filters,
      format: format === 'slack' ? SLACK : signedWith(`${place}.secret_env`, secret),
    })
  })
}
