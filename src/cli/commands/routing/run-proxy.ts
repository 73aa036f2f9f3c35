import { writeFile } from 'node:fs/promises'
import { type Client, createClient, isRegistryDown } from '../../../client/client.ts'
import { stderrLogger } from '../../../hosts/node/stderr-logger.ts'
import { fail, LdpError } from '../../../protocol/errors.ts'
import { type Config, readConfig } from '../../../proxy/config.ts'
import { startDemoModels } from '../../../proxy/demo.ts'
import { findGaps } from '../../../proxy/register.ts'
import { startProxy } from '../../../proxy/server.ts'
import type { JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { nameOf, naming, readUntrimmed } from '../../input.ts'
import { httpFetchFor } from '../../node/http-fetch.ts'
import { untilStopped } from '../../node/stopping.ts'
import { details, indented, note, plural, show } from '../../output.ts'

interface ProxyCommandOptions extends JsonOption {
  config?: string
  host: string
  port: number
  register?: boolean
  demo?: boolean
}

const DEMO_ROUTER = 'demo-router'
const DEMO_KEY_FILE = `${DEMO_ROUTER}.key`

async function loadConfig({ config: path, demo }: ProxyCommandOptions): Promise<Config> {
  if (!demo === (path === undefined))
    fail('INVALID_REQUEST', 'give --config FILE, or else --demo to try it without one')
  if (path === undefined) return readConfig(await startDemoModels(), {})
  return naming(nameOf(path), readConfig(await readUntrimmed(path), process.env))
}

async function register(admin: Client, config: Config): Promise<void> {
  for (const gap of await findGaps(admin, config)) note(await gap.fill())
}

/** The proxy needs no key of its own, and must be able to start while the registry is down. */
async function noteGaps(client: Client, config: Config): Promise<void> {
  try {
    const problems = (await findGaps(client, config)).map(({ problem }) => problem)
    if (problems.length > 0) note('The registry differs from the file. --register mends this:', indented(problems))
  } catch (error) {
    if (!(error instanceof LdpError)) throw error
    if (isRegistryDown(error) || process.env.VOUCHLOG_API_KEY)
      note(`The file was not compared with the registry: ${error.message}`)
  }
}

async function enrolDemoRouter(admin: Client): Promise<void> {
  const id = DEMO_ROUTER
  const { api_key } = await admin.enrol({ id, role: 'router' }).catch((error) => {
    if (error.code === 'CONFLICT') return admin.replaceApiKey({ id })
    throw error
  })
  await writeFile(DEMO_KEY_FILE, `${api_key}\n`, { mode: 0o600 })
}

export async function runProxy(options: ProxyCommandOptions): Promise<void> {
  const config = await loadConfig(options)
  const logger = stderrLogger(process.env.VOUCHLOG_LOG_LEVEL)
  const own = await connect()
  await (options.register || options.demo ? register : noteGaps)(own, config)

  const fetch = await httpFetchFor(own.url)
  // One retry covers a connection that went stale. More would only delay calls during an outage.
  const clientOf = (apiKey: string): Client => createClient({ url: own.url, apiKey, fetch, retries: 1 })
  const stopped = untilStopped()
  const { host, port } = options
  const ownKey = process.env.VOUCHLOG_API_KEY?.trim()
  const { url, close } = await startProxy({ config, host, port, connect: clientOf, ownKey, logger })
  try {
    if (options.demo) await enrolDemoRouter(own)
    const [delegates, skills] = [[...config.delegates.keys()], [...config.skills.keys()]]
    const facts = details([
      ['base URL', `${url}/v1`],
      ['registry', own.url],
      ['delegates', delegates.join(', ')],
      ['skills', skills.join(', ') || 'those that the registry gives these delegates'],
      ['API key', options.demo ? `in ${DEMO_KEY_FILE}` : "any router's: `vouchlog enrol NAME --role router` makes one"],
    ])
    show(options, { url, registry: own.url, delegates, skills }, () => [
      `The proxy is listening on ${url}`,
      indented(facts),
    ])
    await stopped
    logger.log('info', 'stopping')
  } finally {
    const { lost } = await close()
    if (lost > 0) {
      note(`${plural(lost, 'report')} did not reach the registry.`)
      process.exitCode = 1
    }
    setTimeout(() => process.exit(), 2000).unref()
  }
}
