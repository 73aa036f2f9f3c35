// `vouchlog witness`: C2SP tlog-witness over HTTP. It makes no request, and sees only sizes and hashes.
import { createServer, type IncomingMessage } from 'node:http'
import { drainerOf, listen } from '../../http/listening.ts'
import { describeError, type Logger } from '../../http/logger.ts'
import { gather } from '../../http/request.ts'
import { ADD_CHECKPOINT_PATH, MAX_MESSAGE_BYTES, monitoringPath, parseAddCheckpoint } from '../../log/add-checkpoint.ts'
import { readCheckpoint } from '../../log/checkpoint.ts'
import { parseWitnessKey } from '../../log/cosignature.ts'
import { parseVerifierKey, readNote } from '../../log/note.ts'
import { fail, LdpError, quote } from '../../protocol/errors.ts'
import { TEXT } from '../../protocol/routes/route.ts'
import type { Clock } from '../../registry/ports.ts'
import { WitnessFolder } from './folder.ts'
import { type Reply, refusal, WitnessedLog } from './witnessed-log.ts'

export interface WitnessOptions {
  data: string
  /** The verifier keys of the logs to witness. */
  logKeys: string[]
  /** Needed only at the first start. */
  name?: string
  host: string
  port: number
  logger: Logger
  clock?: Clock
}

export interface RunningWitness {
  url: string
  key: string
  data: string
  /** As they were at the start. */
  logs: { origin: string; size: number; evidence: string[] }[]
  close(): Promise<void>
}

const REQUEST_MS = 10_000
const MAX_CONNECTIONS = 1024
const BODY_LIMIT = { bytes: MAX_MESSAGE_BYTES, refusal: `a request may have ${MAX_MESSAGE_BYTES} bytes` }
const decoder = new TextDecoder('utf-8', { fatal: true })

async function readBody(request: IncomingMessage): Promise<string> {
  try {
    return decoder.decode(await gather(request.iterator({ destroyOnReturn: false }), BODY_LIMIT))
  } catch (error) {
    if (error instanceof LdpError) throw error
    return fail('INVALID_REQUEST', 'the request was cut short, or is not UTF-8')
  }
}

/** `logs` is by `monitoringPath`. */
async function answer(request: IncomingMessage, logs: Map<string, WitnessedLog>, vkey: string): Promise<Reply> {
  const [path = ''] = (request.url ?? '').split('?')
  if (path === ADD_CHECKPOINT_PATH) {
    if (request.method !== 'POST') return refusal(405, `${ADD_CHECKPOINT_PATH} takes POST`)
    const asked = parseAddCheckpoint(await readBody(request))
    const note = readNote(asked.checkpoint, 'the checkpoint')
    const { origin } = readCheckpoint(note.text)
    const log = logs.get(monitoringPath(origin))
    return log ? log.add(asked, note) : refusal(404, `this witness does not know the log ${quote(origin)}`)
  }
  const text = path === '/key' ? `${vkey}\n` : logs.get(path)?.last?.note
  if (text !== undefined && (request.method === 'GET' || request.method === 'HEAD')) return { status: 200, text }
  return refusal(
    404,
    `a witness serves POST ${ADD_CHECKPOINT_PATH}, GET /key, and the checkpoints that it has cosigned`,
  )
}

export async function startWitness(options: WitnessOptions): Promise<RunningWitness> {
  const { logger, clock = Date.now } = options
  const keys = options.logKeys.map((vkey) => parseVerifierKey(vkey))
  const folder = await WitnessFolder.open(options.data)
  try {
    const { vkey, signer } = await folder.identity(options.name)
    const cosigner = { key: parseWitnessKey(vkey), signer, folder, clock, logger }
    const logs = new Map<string, WitnessedLog>()
    const found: RunningWitness['logs'] = []
    for (const origin of new Set(keys.map(({ name }) => name))) {
      const last = await folder.cosigned(origin)
      const own = keys.filter(({ name }) => name === origin)
      logs.set(monitoringPath(origin), new WitnessedLog(own, last, cosigner))
      found.push({ origin, size: last?.size ?? 0, evidence: await folder.evidence(origin) })
    }

    const failed = (error: unknown): Reply => {
      if (error instanceof LdpError) return refusal(error.status, error.message)
      logger.log('error', 'a request failed', () => describeError(error))
      return refusal(500, 'the witness could not record the checkpoint, and has not cosigned it')
    }
    const timeouts = { requestTimeout: REQUEST_MS, headersTimeout: REQUEST_MS, connectionsCheckingInterval: 1000 }
    const server = createServer(timeouts, async (request, response) => {
      const { status, text, type = TEXT } = await answer(request, logs, vkey).catch(failed)
      // What is left of a refused body is thrown away, within the request's time limit.
      request.resume()
      response.writeHead(status, { 'content-type': type, 'x-content-type-options': 'nosniff' }).end(text)
    })
    server.maxConnections = MAX_CONNECTIONS
    const drain = drainerOf(server)
    const { url } = await listen(server, options)
    const close = async (): Promise<void> => {
      await drain()
      await Promise.all([...logs.values()].map((log) => log.settled()))
      folder.close()
    }
    return { url, key: vkey, data: folder.path, logs: found, close }
  } catch (error) {
    folder.close()
    throw error
  }
}
