// The made-up delegates of `demo --serve`.

export interface DemoDelegate {
  id: string
  owner: string
  /** For each skill, the share of tasks that it really solves, and what its card claims. */
  skills: Record<string, [quality: number, claims: number]>
  costUsd: number
  latencyMs: number
  /** It enrols this many days ago, and no lab has measured it. */
  joins?: number
  /** From this many days ago its quality is different: under a new model version, or silently. */
  changes?: { daysAgo: number; by: number; version?: string }
  /** A version that a lab has measured, but that has not shipped. */
  candidate?: { version: string; by: number }
  /** Its calls time out on this day. */
  outage?: number
}

export const DELEGATES: DemoDelegate[] = [
  {
    id: 'patchwright',
    owner: 'northwind',
    skills: { 'code-repair': [0.84, 0.85], 'code-review': [0.78, 0.8] },
    costUsd: 0.42,
    latencyMs: 38_000,
    candidate: { version: '1.1-rc', by: -0.08 },
  },
  {
    id: 'steady-hand',
    owner: 'contoso',
    skills: { 'code-repair': [0.72, 0.72], 'code-review': [0.74, 0.75] },
    costUsd: 0.09,
    latencyMs: 12_000,
    changes: { daysAgo: 20, by: 0.08, version: '2.0' },
  },
  { id: 'crammer', owner: 'fabrikam', skills: { 'code-repair': [0.62, 0.95] }, costUsd: 0.2, latencyMs: 21_000 },
  {
    id: 'miracle-fix',
    owner: 'tailspin',
    skills: { 'code-repair': [0.44, 0.99], summarise: [0.5, 0.98] },
    costUsd: 0.05,
    latencyMs: 6000,
  },
  {
    id: 'hype-coder',
    owner: 'wingtip',
    skills: { 'code-repair': [0.54, 0.97], 'code-review': [0.5, 0.95] },
    costUsd: 0.31,
    latencyMs: 29_000,
    changes: { daysAgo: 12, by: 0, version: '2.0' },
  },
  {
    id: 'fresh-eyes',
    owner: 'litware',
    skills: { 'code-review': [0.92, 0.9] },
    costUsd: 0.15,
    latencyMs: 9000,
    joins: 14,
  },
  {
    id: 'brief-bot',
    owner: 'northwind',
    skills: { summarise: [0.92, 0.92] },
    costUsd: 0.012,
    latencyMs: 1800,
    changes: { daysAgo: 5, by: -0.85 },
  },
  {
    id: 'digest',
    owner: 'contoso',
    skills: { summarise: [0.82, 0.8], translate: [0.7, 0.75] },
    costUsd: 0.004,
    latencyMs: 900,
  },
  {
    id: 'polyglot',
    owner: 'adatum',
    skills: { translate: [0.9, 0.9], summarise: [0.76, 0.8] },
    costUsd: 0.02,
    latencyMs: 2400,
    outage: 9,
  },
  { id: 'phrasebook', owner: 'litware', skills: { translate: [0.84, 0.85] }, costUsd: 0.003, latencyMs: 600 },
  {
    id: 'just-arrived',
    owner: 'proseware',
    skills: { translate: [0.8, 0.96] },
    costUsd: 0.01,
    latencyMs: 1500,
    joins: 0,
  },
]
