import type { Command } from 'commander'
import { addEventCommands } from './alerts/events.ts'
import { addExplainCommand } from './audit/explain.ts'
import { addHistoryCommand } from './audit/history.ts'
import { addImpactCommand } from './audit/impact.ts'
import { addReplayCommands } from './audit/replay.ts'
import { addVerifyCommand } from './audit/verify.ts'
import { addWitnessCommand } from './audit/witness.ts'
import { addContractCommands } from './contracts/index.ts'
import { addAttestCommands } from './evidence/attest.ts'
import { addAttestationCommands } from './evidence/attestations.ts'
import { addCompareCommand } from './evidence/compare.ts'
import { addEraseCommand } from './evidence/erase.ts'
import { addFollowCommand } from './evidence/follow.ts'
import { addImportCommand } from './evidence/import.ts'
import { addImportsCommands } from './evidence/imports.ts'
import { addObserveCommands } from './evidence/observe.ts'
import { addReplyCommand } from './evidence/replies.ts'
import { addCardCommands } from './parties/cards.ts'
import { addPartyCommands } from './parties/directory.ts'
import { addEnrolmentCommands } from './parties/enrol.ts'
import { addKeyCommands } from './parties/keys.ts'
import { addMcpCommand } from './routing/mcp.ts'
import { addPlanCommand } from './routing/plan.ts'
import { addPolicyCommands } from './routing/policy.ts'
import { addProxyCommand } from './routing/proxy.ts'
import { addRankCommands } from './routing/rank.ts'
import { addSimulateCommand } from './routing/simulate.ts'
import { addBackupCommands } from './server/backup.ts'
import { addClockCommand } from './server/clock.ts'
import { addDemoCommand } from './server/demo.ts'
import { addRelayCommand } from './server/relay.ts'
import { addServeCommand } from './server/serve.ts'

/** Every command, under its heading in --help. */
const GROUPS: Record<string, ((program: Command) => void)[]> = {
  'Running a registry': [addDemoCommand, addServeCommand, addRelayCommand, addBackupCommands, addClockCommand],
  Parties: [addEnrolmentCommands, addCardCommands, addPartyCommands, addKeyCommands],
  Evidence: [
    addImportCommand,
    addImportsCommands,
    addFollowCommand,
    addAttestCommands,
    addAttestationCommands,
    addReplyCommand,
    addCompareCommand,
    addObserveCommands,
    addEraseCommand,
  ],
  Routing: [addProxyCommand, addRankCommands, addPlanCommand, addPolicyCommands, addSimulateCommand, addMcpCommand],
  Alerts: [addEventCommands],
  'Contracts and LDP': [addContractCommands],
  Auditing: [
    addHistoryCommand,
    addVerifyCommand,
    addExplainCommand,
    addImpactCommand,
    addReplayCommands,
    addWitnessCommand,
  ],
}

export function addCommands(program: Command): void {
  for (const [heading, members] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`)
    for (const add of members) add(program)
  }
  program.commandsGroup('Help:').helpCommand(true)
}
