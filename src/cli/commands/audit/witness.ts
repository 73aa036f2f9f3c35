import type { Command } from 'commander'
import { addCommand, asPort, collect, type JsonOption } from '../../command.ts'
import { untilStopped } from '../../node/stopping.ts'
import { details, indented, plural, show } from '../../output.ts'
import { readKeys } from './log-key.ts'

interface WitnessOptions extends JsonOption {
  logKey: string[]
  name?: string
  data?: string
  host: string
  port: number
}

async function runWitness({ logKey, data, name, host, port, ...options }: WitnessOptions): Promise<void> {
  const [{ startWitness }, { stderrLogger }, { homePath }, logKeys] = await Promise.all([
    import('../../../hosts/witness/server.ts'),
    import('../../../hosts/node/stderr-logger.ts'),
    import('../../../hosts/node/home.ts'),
    readKeys(logKey),
  ])
  const logger = stderrLogger(process.env.VOUCHLOG_LOG_LEVEL)
  const stopped = untilStopped()
  const { close, ...witness } = await startWitness({
    data: data ?? homePath('witness'),
    logKeys,
    name,
    host,
    port,
    logger,
  })
  const logs = witness.logs.flatMap(({ origin, size, evidence }): [string, string][] => [
    ['log', `${origin}, ${size > 0 ? `cosigned up to ${plural(size, 'entry', 'entries')}` : 'not yet cosigned'}`],
    ...evidence.map((file): [string, string] => ['refused', file]),
  ])
  show(options, witness, () => [
    `The witness is listening on ${witness.url}`,
    indented(details([['key', witness.key], ['data', witness.data], ...logs])),
    '',
    "The registry's operator adds this to the relay's file, with the address at which the relay reaches you:",
    indented(['witnesses:', `  - { url: ${JSON.stringify(witness.url)}, key: ${JSON.stringify(witness.key)} }`]),
  ])
  await stopped
  await close()
}

export function addWitnessCommand(program: Command): void {
  addCommand(program, 'witness', 'cosign the checkpoints of logs, so that none can show two histories', [
    'vouchlog witness --log-key log.key',
    'vouchlog witness --log-key log.key --name witness.example.com --host 0.0.0.0',
  ])
    .requiredOption('--log-key <key>', "a log's verifier key, or a file with one on each line (repeatable)", collect)
    .option('--name <name>', 'its name, such as your domain; set at the first start')
    .option('--data <dir>', 'the folder for its key and what it has cosigned (default: ~/.vouchlog/witness)')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <number>', 'the port; 0 takes a free one', asPort, 8790)
    .action(runWitness)
}
