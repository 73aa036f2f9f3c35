import type { Command } from 'commander'
import { within } from '../../../protocol/errors.ts'
import { jobState, NO_JOBS, troublesOf } from '../../../protocol/text/relay.ts'
import type { RelayConfig } from '../../../relay/config.ts'
import { addCommand, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { untilStopped } from '../../node/stopping.ts'
import { indented, show, table } from '../../output.ts'

export async function loadRelayConfig(path: string): Promise<RelayConfig> {
  const [{ readRelayConfig }, { nameOf, readUntrimmed }] = await Promise.all([
    import('../../../relay/config.ts'),
    import('../../input.ts'),
  ])
  const text = await readUntrimmed(path)
  return within(nameOf(path), () => readRelayConfig(text, process.env))
}

async function runRelay(options: JsonOption, path: string): Promise<void> {
  const [{ startRelay }, { stderrLogger }, config] = await Promise.all([
    import('../../../relay/relay.ts'),
    import('../../../hosts/node/stderr-logger.ts'),
    loadRelayConfig(path),
  ])
  const registry = await connect()
  const stopped = untilStopped()
  const relay = await startRelay(config, registry, stderrLogger(process.env.VOUCHLOG_LOG_LEVEL))
  const jobs = config.jobs.map(({ name }) => name)
  show(options, { registry: registry.url, jobs }, () => [`The relay is running for ${registry.url}`, indented(jobs)])
  await stopped
  await relay.close()
}

async function showJobs(options: JsonOption): Promise<void> {
  const answer = await (await connect()).listRelayJobs()
  const { jobs } = answer
  const rows = jobs.map((job) => [job.name, jobState(job), job.succeeded_at])
  const troubles = jobs.flatMap((job) => troublesOf(job).map((message) => `${job.name}: ${message}`))
  show(options, answer, () => [
    jobs.length === 0 ? NO_JOBS : table(['JOB', 'STATE', 'LAST SUCCESS'], rows),
    troubles.length > 0 && ['', troubles],
  ])
}

export function addRelayCommand(program: Command): void {
  addCommand(
    program,
    'relay',
    'follow other registries, collect cosignatures and deliver alerts; or show how that is going',
    ['vouchlog relay --config relay.yaml', 'vouchlog relay'],
  )
    .option('--config <file>', 'run the jobs in this YAML or JSON file; without it, their state is shown')
    .action((options) => (options.config === undefined ? showJobs(options) : runRelay(options, options.config)))
}
