export { randomWorld } from './scenarios/random-worlds.ts'
export { realReplay, transferReplay } from './scenarios/replay.ts'
export { RULES, SCENARIOS, type SimulationRow, shareOfBest, simulate, simulateWorlds } from './simulate.ts'
export type { Scenario } from './world.ts'
