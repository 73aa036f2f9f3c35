import type { Command } from 'commander'
import { addBackupCommands } from './audit/backup.ts'
import { addEraseCommand } from './audit/erase.ts'
import { addExplainCommand } from './audit/explain.ts'
import { addImpactCommand } from './audit/impact.ts'
import { addReplayCommands } from './audit/replay.ts'
import { addVerifyCommand } from './audit/verify.ts'

export function addAuditCommands(program: Command): void {
  addVerifyCommand(program)
  addExplainCommand(program)
  addImpactCommand(program)
  addEraseCommand(program)
  addReplayCommands(program)
  addBackupCommands(program)
}
