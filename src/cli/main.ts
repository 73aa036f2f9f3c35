#!/usr/bin/env node
import { Command } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { LdpError } from '../protocol/errors.ts'
// Commands load what they need when they run, so that starting stays quick.
import { addCommands } from './commands/index.ts'
import { explainMissingAddon } from './node/missing-addon.ts'
import { jsonLines, note, print } from './output.ts'

/** The registry's messages speak of the API. These say which command helps. */
const NEXT_STEPS = new Map<unknown, string>([
  ['UNAUTHENTICATED', 'Set VOUCHLOG_API_KEY to a key of this registry.'],
  ['UNKNOWN_PARTY', '`vouchlog parties` lists who is enrolled, and `vouchlog enrol` adds a party.'],
  ['UNKNOWN_DELEGATE', '`vouchlog parties --role delegate` lists the delegates, and `vouchlog register` adds one.'],
  [
    'UNKNOWN_SKILL',
    '`vouchlog skills` lists the skills, and `vouchlog parties amend ID --add-skill SKILL` assigns one.',
  ],
  ['NOT_ACCREDITED', '`vouchlog parties amend ID --add-tier TIER --add-skill SKILL` widens an accreditation.'],
])

const program = new Command('vouchlog')
  .description('An attestation issuer and registry for AI agents')
  .version(manifest.version)
  .showHelpAfterError('Add --help for options and examples.')
  .addHelpText(
    'after',
    `
Commands reach VOUCHLOG_URL with VOUCHLOG_API_KEY. With neither set, they use the
server that runs on this machine, as its admin. To see it all work: vouchlog demo`,
  )

addCommands(program)

// A reader such as `head` closes the pipe once it has seen enough, which is not an error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
  process.exit()
})

try {
  await program.parseAsync()
} catch (thrown) {
  const error = explainMissingAddon(thrown)
  // A system error's message names the file and the cause. Anything else is a fault of ours, and keeps its stack.
  if (!(error instanceof LdpError) && !(error instanceof Error && 'code' in error)) throw error
  const body = error instanceof LdpError ? error.toJSON() : { code: error.code, message: error.message }
  if (process.argv.includes('--json')) print(jsonLines({ error: body }))
  note(`vouchlog: ${error.message}`)
  const nextStep = NEXT_STEPS.get(body.code)
  if (nextStep) note(nextStep)
  process.exitCode = 1
}
