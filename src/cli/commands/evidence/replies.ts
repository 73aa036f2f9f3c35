// Filing a reply to an attestation, and showing replies beside it.
import type { Command } from 'commander'
import type { Client } from '../../../client/client.ts'
import type { RankedDelegate } from '../../../protocol/rankings.ts'
import type { AttestationView } from '../../../protocol/routes/evidence.ts'
import { addCommand, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { indented, type Lines, show } from '../../output.ts'

export const replyLines = ({ id, issuer, replies = [] }: AttestationView): Lines =>
  replies.map(({ by, logged_at, log_index, text }) => [
    '',
    `Reply by ${by} to ${issuer}'s attestation ${id} (${logged_at.slice(0, 10)}, entry ${log_index}):`,
    indented(text?.split(/\r?\n/) ?? '(erased)'),
  ])

/** The replies to the attestations behind a place. Those that the caller may not read are only mentioned. */
export function repliesBehind(client: Client, { lineage }: RankedDelegate): Promise<Lines> {
  const answered = lineage.attestations.filter(({ replies }) => replies)
  return Promise.all(
    answered.map(({ id, issuer }) =>
      client.getAttestation({ id }).then(replyLines, (error) => {
        if (error.code !== 'FORBIDDEN') throw error
        return `${issuer}'s attestation ${id} has a reply, which this key may not read.`
      }),
    ),
  )
}

async function reply(id: string, options: JsonOption & { text: string }): Promise<void> {
  const filed = await (await connect()).fileReply({ id, text: options.text })
  show(options, filed, () => [
    `Filed the reply (entry ${filed.log_index}). It is shown beside the attestation, and is in ${filed.issuer}'s events.`,
    `It changes no score. The attestation can take ${filed.remaining} more.`,
  ])
}

export function addReplyCommand(program: Command): void {
  addCommand(program, 'reply <attestation-id>', 'answer an attestation about your own delegate', [
    'vouchlog reply urn:uuid:5c1f… --text "This run had no network access, which the agent needs."',
  ])
    .requiredOption('--text <text>', 'what readers of the attestation should know')
    .action(reply)
}
