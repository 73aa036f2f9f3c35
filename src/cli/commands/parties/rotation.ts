// Replacing API keys, and the secret that they come from.
import { type Command, Option } from 'commander'
import { findLocalServer } from '../../../hosts/node/home.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import { addCommand, asSeconds, asTime, type JsonOption, type WriteOptions } from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { dryRunOption, showPreview } from '../../dry-run.ts'
import { details, indented, plural, show, table } from '../../output.ts'
import { keysFolder, secretFromEnv } from '../server/storage.ts'
import { SHOWN_ONCE } from './enrol.ts'

const DEFAULT_OVERLAP_SECONDS = 7 * 24 * 3600

async function replaceApiKey(
  id: string,
  options: WriteOptions & { overlap?: number; expiresIn?: number | 'never' },
): Promise<void> {
  const { overlap: overlap_seconds, expiresIn: expires_in_seconds } = options
  const input = { id, overlap_seconds, expires_in_seconds }
  if (options.dryRun) return showPreview('replaceApiKey', input, options)
  const replaced = await (await connect()).replaceApiKey(input)
  const { overlap_until, expires_at, log_index, api_key } = replaced
  show(options, replaced, () => [
    `The old API key of ${id} ${overlap_until ? `works until ${overlap_until}` : 'has stopped'} (entry ${log_index}).`,
    `  API key  ${api_key}`,
    expires_at && `  expires  ${expires_at}`,
    SHOWN_ONCE,
  ])
}

async function listExpiring(options: JsonOption): Promise<void> {
  const parties = await listAll((await connect()).listPrincipals, {}, ({ principals }) => principals)
  const expiring = parties
    .flatMap(({ id, role, status, api_key_expires_at: expires_at }) =>
      expires_at ? { id, role, status, expires_at } : [],
    )
    .sort((a, b) => Date.parse(a.expires_at) - Date.parse(b.expires_at))
  show(options, expiring, () =>
    expiring.length === 0
      ? "No party's API key will expire."
      : table(['PARTY', 'ROLE', 'STATUS', 'API KEY EXPIRES'], expiring.map(Object.values)),
  )
}

async function rotate(options: JsonOption & { overlap?: number; leakedSince?: string; keys?: string }): Promise<void> {
  const { rotateSecret } = await import('../../../hosts/node/rotate-secret.ts')
  const { overlap = DEFAULT_OVERLAP_SECONDS, leakedSince } = options
  const terms = leakedSince === undefined ? { overlap_seconds: overlap } : { leaked_since: leakedSince }
  const keys = keysFolder(options.keys ?? (await findLocalServer())?.keys)
  const secret = secretFromEnv()
  const rotated = await rotateSecret(await connect({ lendAdminKey: false }), { terms, keys, secret })
  show(options, rotated, () => [
    rotated.repeated
      ? `Nothing changed: the registry had already moved to this secret (entry ${rotated.log_index}).`
      : `The registry has moved to a new secret (entry ${rotated.log_index}), with ${plural(rotated.hosted_issuers, 'hosted issuer')}.`,
    indented(
      details([
        ['log key', rotated.log_key],
        ['admin key', rotated.admin_key ?? 'VOUCHLOG_ADMIN_KEY, as before'],
      ]),
    ),
    secret === undefined && `Back up ${keys} again now: the log cannot go on without the new secret.`,
    leakedSince === undefined
      ? `Old API keys work until ${rotated.overlap_until}. Each party gets its new one with \`vouchlog keys replace-api-key ID --overlap 1d\`.`
      : [
          'Every other API key has stopped, VOUCHLOG_ADMIN_KEY too, and what hosted keys logged since the leak is void.',
          `Look for the thief's entries with \`vouchlog history --since ${leakedSince}\`, and then replace the keys of the parties that you know.`,
          'Give auditors, followers and witnesses the new log key yourself, since the thief can sign a succession too.',
        ],
    '`vouchlog keys expiring` lists the parties that have yet to get a new key.',
  ])
}

export function addRotationCommands(keys: Command): void {
  addCommand(
    keys,
    'replace-api-key <id>',
    "replace a party's API key; the old one stops at once, or after an overlap",
    [
      'vouchlog keys replace-api-key router-eu',
      'vouchlog keys replace-api-key router-eu --overlap 1d --expires-in 90d',
    ],
  )
    .option('--overlap <duration>', 'how long the old key still works, such as 30m, 12h or 7d', asSeconds)
    .option('--expires-in <duration>', "the new key's lifetime, or never (default: the old key's)", (text) =>
      text === 'never' ? text : asSeconds(text),
    )
    .addOption(dryRunOption())
    .action(replaceApiKey)
  addCommand(keys, 'expiring', 'list the parties whose API key will expire, soonest first', [
    'vouchlog keys expiring',
  ]).action(listExpiring)
  addCommand(keys, 'rotate-secret', "move the log's key, hosted keys and API keys to a new secret", [
    'vouchlog keys rotate-secret --overlap 14d',
    'vouchlog keys rotate-secret --leaked-since 2027-01-02',
    'VOUCHLOG_SECRET=$NEW,$OLD VOUCHLOG_URL=https://trust.example.com vouchlog keys rotate-secret',
  ])
    .option(
      '--overlap <duration>',
      `how long old API keys still work, up to ${LIMITS.overlapSeconds / 86_400}d (default: 7d)`,
      asSeconds,
    )
    .addOption(
      new Option('--leaked-since <time>', 'stop the old secret at once, and void what hosted keys logged since then')
        .argParser(asTime)
        .conflicts('overlap'),
    )
    .option('--keys <dir>', "the folder of the secret (default: the running server's, or $VOUCHLOG_HOME/keys)")
    .action(rotate)
}
