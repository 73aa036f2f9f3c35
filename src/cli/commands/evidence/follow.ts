import type { Command } from 'commander'
import type { SourceStatus } from '../../../protocol/routes/following.ts'
import { aliasesInWords, NO_SOURCES, sourceState } from '../../../protocol/text/relay.ts'
import { addCommand, collect, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { details, indented, type Lines, plural, show, table } from '../../output.ts'
import { logKeyOption } from '../audit/log-key.ts'

function describe(source: SourceStatus): Lines {
  const { url, log_key, checkpoint, issuers, problems, omitted } = source
  const current = checkpoint?.log_key ?? log_key
  const rows = issuers.map(({ name, id, synced_at }) => [name, id, synced_at ?? 'never'])
  return [
    url,
    indented([
      details([
        ['state', sourceState(source)],
        ['log key', current],
        ['in the file', current === log_key ? null : `${log_key}, which is retired`],
        ['log size', checkpoint?.size],
        ['aliases', aliasesInWords(source)],
      ]),
      table(['ISSUER', 'HERE', 'UP TO DATE AT'], rows),
      problems.map(({ issuer, message, command }) => [`${issuer}: ${message}`, indented(command)]),
      omitted > 0 && `${plural(omitted, 'more problem')} not shown`,
    ]),
  ]
}

async function showSources(options: JsonOption): Promise<void> {
  const answer = await (await connect()).listSources()
  show(options, answer, () => (answer.sources.length === 0 ? NO_SOURCES : answer.sources.map(describe)))
}

export function addFollowCommand(program: Command): void {
  addCommand(program, 'follow [url]', "set up mirroring of another registry's issuers; or show how that is going", [
    'vouchlog follow https://trust.lab.example --api-key-env LAB_KEY',
    'vouchlog follow https://trust.lab.example --api-key-env LAB_KEY --issuer bench-lab=their-lab --alias gpt-5=openai/gpt-5',
    'vouchlog follow',
  ])
    .option(
      '--issuer <theirs[=ours]>',
      'enrol this issuer and follow it; repeatable. Without it, they are listed',
      collect,
    )
    .option('--alias <theirs=ours>', 'a delegate that has another id here; repeatable', collect)
    .option('--api-key-env <name>', "the environment variable that holds a reader's key, unless the registry is public")
    .addOption(logKeyOption('what to pin (default: the key that the registry shows now)'))
    .option('--config <file>', "the relay's file, which is created or added to", 'relay.yaml')
    .option(
      '--tier <tier>',
      'what a new issuer may sign here (default: what it may sign there now); repeatable',
      collect,
    )
    .option('--skill <skill>', 'what a new issuer may attest here (default: as there now); repeatable', collect)
    .option('--trust-domain <name>', "a new issuer's trust domain (default: default)")
    .action(async (url: string | undefined, options) =>
      url === undefined && !options.issuer && !options.alias
        ? showSources(options)
        : (await import('./follow-setup.ts')).setUp(url, options),
    )
}
