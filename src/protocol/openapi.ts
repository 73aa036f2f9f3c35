// The route table as an OpenAPI 3.1 document.
import { z } from 'zod'
import manifest from '../../package.json' with { type: 'json' }
import * as contracts from './contracts.ts'
import { type JsonSchema, toJsonSchema } from './json-schema.ts'
import * as ldp from './ldp/documents.ts'
import { LIMITS } from './limits.ts'
import * as rankings from './rankings.ts'
import * as auditRoutes from './routes/audit.ts'
import * as consoleRoutes from './routes/console.ts'
import * as contractRoutes from './routes/contracts.ts'
import * as evidence from './routes/evidence.ts'
import * as identities from './routes/identities.ts'
import { ROUTES } from './routes/index.ts'
import * as lineage from './routes/lineage.ts'
import * as log from './routes/log.ts'
import * as parties from './routes/parties.ts'
import * as previews from './routes/previews.ts'
import { pathParameters, type Route } from './routes/route.ts'
import * as routing from './routes/routing.ts'
import * as claims from './stored/claims.ts'
import * as entries from './stored/entries.ts'
import { Policy } from './stored/policy.ts'
import { ClaimType, Id, Role, Score, VerificationStatus } from './values.ts'

const Problem = evidence.ErrorBody.extend({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() })

/** Each schema that these modules export becomes a component of the same name, if a route uses it. */
function componentNames(): Map<z.core.$ZodType, string> {
  const vocabulary = [ldp, { CardQuality: ldp.Quality }, claims, contracts, entries, rankings]
  const routes = [parties, evidence, routing, log, consoleRoutes, contractRoutes, lineage, identities, auditRoutes]
  const others = { Id, Score, Role, ClaimType, VerificationStatus, Policy }
  const exported = Object.entries(Object.assign({}, ...vocabulary, ...routes, previews, others))
  return new Map(exported.flatMap(([name, value]) => (value instanceof z.ZodType ? [[value, name]] : [])))
}

const problemReply = (description: string, headers?: object): object => ({
  description,
  headers,
  content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
})

const SHARED = {
  securitySchemes: {
    apiKey: {
      type: 'http',
      scheme: 'bearer',
      description:
        "A party's API key. An operation lists the roles that may use it. A registry run with `--public` needs no key for rankings, cards and verifications.",
    },
  },
  parameters: {
    IdempotencyKey: {
      name: 'Idempotency-Key',
      in: 'header',
      description: 'For 24 hours, the same write with the same key gets the first answer and logs nothing more',
      schema: { type: 'string', minLength: 1, maxLength: LIMITS.idLength },
    },
  },
  responses: {
    Refused: problemReply('Refused, and nothing was logged. `message` names the cause'),
    Failed: problemReply('The registry could not answer. If `retryable`, send the same request again', {
      'Retry-After': { description: 'Seconds', schema: { type: 'integer' } },
    }),
  },
}

function describeBody({ properties = {}, required = [], ...rest }: JsonSchema, inPath: string[]): object {
  const members = Object.entries(properties).filter(([name]) => !inPath.includes(name))
  const needed = required.filter((name) => !inPath.includes(name))
  const schema = { ...rest, properties: Object.fromEntries(members), required: needed.length > 0 ? needed : undefined }
  const raw = 'jws' in properties ? { schema: { type: 'string', description: 'The `jws` alone' } } : undefined
  return { required: needed.length > 0, content: { 'application/json': { schema }, 'application/vc+jwt': raw } }
}

function describeOperation(operationId: string, route: Route, input: JsonSchema, reply: JsonSchema): object {
  const { method, summary, roles, media = 'application/json', status = 200 } = route
  const inPath = pathParameters(route)
  const parameters = Object.entries(input.properties ?? {})
    .filter(([name]) => method === 'GET' || inPath.includes(name))
    .map(([name, schema]) => ({
      name,
      in: inPath.includes(name) ? 'path' : 'query',
      required: input.required?.includes(name) || undefined,
      schema,
    }))
  return {
    operationId,
    summary,
    description: roles === 'public' ? 'Needs no key.' : `Roles: ${roles.join(', ')}.`,
    // Alternatives: a list of roles in one requirement would ask for all of them at once.
    security: roles === 'public' ? [] : [...roles.map((role) => ({ apiKey: [role] })), ...(route.visitors ? [{}] : [])],
    parameters: method === 'GET' ? parameters : [...parameters, { $ref: '#/components/parameters/IdempotencyKey' }],
    requestBody: method === 'GET' ? undefined : describeBody(input, inPath),
    responses: {
      [status]: { description: status === 201 ? 'Created' : 'OK', content: { [media]: { schema: reply } } },
      '4XX': { $ref: '#/components/responses/Refused' },
      '5XX': { $ref: '#/components/responses/Failed' },
    },
  }
}

export function describeApi(serverUrl: string): { openapi: string } & Record<string, unknown> {
  const routes: [string, Route][] = Object.entries(ROUTES)
  // Converted together, so that they share components. A copied input has no name, and so keeps its members in view.
  const parts = routes.flatMap(([name, { input, reply }]) => [
    [`${name} input`, input.clone({ ...input.def })],
    [`${name} reply`, reply],
  ])
  const converted = JSON.stringify(toJsonSchema(z.object(Object.fromEntries(parts)), componentNames()))
  const { properties, $defs } = JSON.parse(converted.replaceAll('"#/$defs/', '"#/components/schemas/'))
  const paths: Record<string, object> = {}
  for (const [name, route] of routes) {
    const operation = describeOperation(name, route, properties[`${name} input`], properties[`${name} reply`])
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation }
  }
  return {
    openapi: '3.1.0',
    info: {
      title: 'Vouchlog',
      version: manifest.version,
      summary: manifest.description,
      description: 'Ids are opaque text, percent-encoded in paths. In a request, `null` means absent.',
    },
    servers: [{ url: serverUrl }],
    paths,
    components: { ...SHARED, schemas: { ...$defs, Problem: toJsonSchema(Problem) } },
  }
}
