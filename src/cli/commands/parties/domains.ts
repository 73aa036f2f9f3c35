// Which trust domains may use each other's delegates.
import type { Command } from 'commander'
import { fail, quote } from '../../../protocol/errors.ts'
import { addBareCommand, addCommand, type JsonOption } from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { show, table } from '../../output.ts'

async function peersByDomain(): Promise<{ name: string; trusted_peers: string[] }[]> {
  return listAll((await connect()).listTrustDomains, {}, (page) => page.trust_domains)
}

async function change(name: string, options: JsonOption, edit: (held: string[]) => string[]): Promise<void> {
  const held = (await peersByDomain()).find((domain) => domain.name === name)?.trusted_peers ?? []
  const changed = await (await connect()).setTrustedPeers({ name, trusted_peers: edit(held) })
  const peers = changed.trusted_peers.join(', ') || 'no other domain'
  show(options, changed, () => `${name} now trusts ${peers} (entry ${changed.log_index}).`)
}

export function addDomainCommands(program: Command): void {
  const domains = addBareCommand(program, 'domains', "let a trust domain use another's delegates", [
    'vouchlog domains',
    'vouchlog domains trust bank vendor',
  ])
  addCommand(domains, 'list', 'list the domains that trust others (the default)', ['vouchlog domains'], {
    isDefault: true,
  }).action(async (options: JsonOption) => {
    const listed = await peersByDomain()
    const rows = listed.map(({ name, trusted_peers }) => [name, trusted_peers.join(', ')])
    show(options, listed, () => table(['DOMAIN', 'TRUSTS'], rows, 'No domain trusts another.'))
  })
  addCommand(domains, 'trust <domain> <peers...>', 'let a domain use those delegates of its peers whose cards agree', [
    'vouchlog domains trust bank vendor',
  ]).action((name: string, peers: string[], options: JsonOption) =>
    change(name, options, (held) => [...held, ...peers]),
  )
  addCommand(domains, 'distrust <domain> <peers...>', 'undo that, at once', [
    'vouchlog domains distrust bank vendor',
  ]).action((name: string, peers: string[], options: JsonOption) =>
    change(name, options, (held) => {
      const absent = peers.find((peer) => !held.includes(peer))
      if (absent) fail('INVALID_REQUEST', `${quote(name)} does not trust ${quote(absent)}, only ${quote(held)}`)
      return held.filter((peer) => !peers.includes(peer))
    }),
  )
}
