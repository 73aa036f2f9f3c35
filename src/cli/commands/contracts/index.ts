import type { Command } from 'commander'
import { addBareCommand } from '../../command.ts'
import { addDesignCommands } from './design.ts'
import { addGatewayCommand } from './gateway.ts'
import { addLineageCommand } from './lineage.ts'
import { addNegotiationCommands } from './negotiation.ts'
import { addRegisteredCommands } from './registered.ts'

export function addContractCommands(program: Command): void {
  const group = addBareCommand(program, 'contract', 'check, agree, register and report on delegation contracts', [
    'vouchlog contract check scan.json',
    'vouchlog contract register scan.json',
    'vouchlog contract report ID',
  ])
  addDesignCommands(group)
  addNegotiationCommands(group)
  addRegisteredCommands(group)
  addLineageCommand(program)
  addGatewayCommand(program)
}
