import type { VNode } from 'preact'
import { Code } from '../parts/code.tsx'
import { Page } from '../parts/layout.tsx'

const STEPS: [title: string, about: string, command: string][] = [
  [
    'Import results',
    'From a table, a JUnit report or an evaluation tool’s results. This enrols the issuer and registers the delegates.',
    'vouchlog import results.csv --issuer my-lab --skill code --benchmark my-bench --register',
  ],
  ['Rank the delegates', 'The same ranking appears on this page.', 'vouchlog rank code'],
  [
    'Enrol a router',
    'Its key reports how tasks go, and asks which delegate to use.',
    'vouchlog enrol my-router --role router',
  ],
]

export function Welcome(): VNode {
  return (
    <Page title="This registry is empty" about="Three commands give it a first ranking.">
      <ol class="steps">
        {STEPS.map(([title, about, command]) => (
          <li key={title} class="card">
            <h2>{title}</h2>
            <p class="about">{about}</p>
            <Code name={`the command: ${title}`} text={command} />
          </li>
        ))}
      </ol>
      <p class="about">
        To look around first, <code>vouchlog demo --serve</code> opens a separate registry that is already populated.
      </p>
    </Page>
  )
}
