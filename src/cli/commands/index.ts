import type { Command } from 'commander'
import { addAttestCommands } from './attest.ts'
import { addAttestationCommands } from './attestations.ts'
import { addEraseCommand } from './audit/erase.ts'
import { addExplainCommand } from './audit/explain.ts'
import { addImpactCommand } from './audit/impact.ts'
import { addReplayCommands } from './audit/replay.ts'
import { addVerifyCommand } from './audit/verify.ts'
import { addBackupCommands } from './backup.ts'
import { addCardCommands } from './cards.ts'
import { addClockCommand } from './clock.ts'
import { addContractCommands } from './contract.ts'
import { addDemoCommand } from './demo.ts'
import { addEnrolmentCommands } from './enrol.ts'
import { addHistoryCommand } from './history.ts'
import { addImportCommand } from './import.ts'
import { addKeyCommands } from './keys.ts'
import { addMcpCommand } from './mcp.ts'
import { addObserveCommands } from './observe.ts'
import { addPartyCommands } from './parties.ts'
import { addPolicyCommands } from './policy.ts'
import { addRankCommands } from './rank.ts'
import { addServeCommand } from './serve.ts'
import { addSimulateCommand } from './simulate.ts'

/** Every command, under its heading in --help. */
const GROUPS: Record<string, ((program: Command) => void)[]> = {
  'Running a registry': [addDemoCommand, addServeCommand, addBackupCommands, addClockCommand],
  Parties: [addEnrolmentCommands, addCardCommands, addPartyCommands, addKeyCommands],
  Evidence: [addImportCommand, addAttestCommands, addAttestationCommands, addObserveCommands, addEraseCommand],
  Routing: [addRankCommands, addPolicyCommands, addSimulateCommand, addMcpCommand],
  'Contracts and LDP': [addContractCommands],
  Auditing: [addHistoryCommand, addVerifyCommand, addExplainCommand, addImpactCommand, addReplayCommands],
}

export function addCommands(program: Command): void {
  for (const [heading, members] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`)
    for (const add of members) add(program)
  }
  program.commandsGroup('Help:').helpCommand(true)
}
