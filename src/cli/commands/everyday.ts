import type { Command } from 'commander'
import { addAttestCommands } from './attest.ts'
import { addAttestationCommands } from './attestations.ts'
import { addDemoCommand } from './demo.ts'
import { addEnrolmentCommands } from './enrol.ts'
import { addHistoryCommand } from './history.ts'
import { addImportCommand } from './import.ts'
import { addKeyCommands } from './keys.ts'
import { addObserveCommands } from './observe.ts'
import { addPartyCommands } from './parties.ts'
import { addPolicyCommands } from './policy.ts'
import { addRankCommands } from './rank.ts'
import { addSimulateCommand } from './simulate.ts'

export function addEverydayCommands(program: Command): void {
  addDemoCommand(program)
  program.commandsGroup('Parties:')
  addEnrolmentCommands(program)
  addPartyCommands(program)
  addKeyCommands(program)
  program.commandsGroup('Evidence:')
  addImportCommand(program)
  addAttestCommands(program)
  addAttestationCommands(program)
  addObserveCommands(program)
  addHistoryCommand(program)
  program.commandsGroup('Routing:')
  addRankCommands(program)
  addPolicyCommands(program)
  addSimulateCommand(program)
  program.commandsGroup('Integrations, contracts and audits:')
}
