// A first visit: the two quickest ways to give a registry evidence.
import type { VNode } from 'preact'
import { Code } from '../parts/code.tsx'
import { Card, Page } from '../parts/layout.tsx'

type Step = [about: string, name: string, text: string]

const IMPORTING: Step[] = [
  [
    'Save a result for each agent and task as results.csv. A leaderboard, a JUnit report or an evaluation tool’s output will do too.',
    'results.csv',
    'agent,task,score,cost_usd\nfixer,bug-1,1,0.40\nfixer,bug-2,1,0.35\nquick,bug-1,1,0.04\nquick,bug-2,0,0.05',
  ],
  [
    'Import it. This enrols the issuer and registers the delegates, and their ranking appears here.',
    'the command to import',
    'vouchlog import results.csv --issuer my-lab --skill code --benchmark my-bench --register',
  ],
]

const PROXY_FILE = `delegates:
  gpt-5-mini:
    base_url: https://api.openai.com/v1
    api_key_env: OPENAI_API_KEY
  gpt-5:
    base_url: https://api.openai.com/v1
    api_key_env: OPENAI_API_KEY
skills:
  summarise:`

const PROXYING: Step[] = [
  ['Save your models and a skill as proxy.yaml.', 'proxy.yaml', PROXY_FILE],
  [
    'Make a router’s key for your service, and start the proxy with OPENAI_API_KEY set.',
    'the commands to start the proxy',
    'vouchlog enrol my-service --role router\nvouchlog proxy --config proxy.yaml --register',
  ],
  [
    'Give your client the proxy’s address and that key, and name the skill as the model.',
    'the Python client',
    `client = OpenAI(base_url="http://127.0.0.1:8789/v1", api_key=ROUTER_KEY)
client.chat.completions.create(model="summarise", messages=[...], extra_headers={"x-vouchlog-task": "first-call"})`,
  ],
  [
    'Score the answer from 0 to 1. The score counts in the next choice of model.',
    'the command to score a call',
    `curl http://127.0.0.1:8789/v1/scores -H "authorization: Bearer $ROUTER_KEY" -d '{"task_id": "first-call", "score": 0.9}'`,
  ],
]

const Steps = ({ of }: { of: Step[] }): VNode => (
  <ol class="steps">
    {of.map(([about, name, text]) => (
      <li key={name}>
        <p>{about}</p>
        <Code name={name} text={text} />
      </li>
    ))}
  </ol>
)

export function Welcome({ isEmpty }: { isEmpty: boolean }): VNode {
  return (
    <Page
      title={isEmpty ? 'Nothing is ranked yet' : 'Add your own data'}
      about="Import results that you already have, or let live calls build the ranking."
    >
      <Card title="Point the command at this registry" about="Both ways need an admin's API key.">
        <Code name="the settings" text={`export VOUCHLOG_URL=${location.origin} VOUCHLOG_API_KEY=your-admin-key`} />
      </Card>
      <div class="columns">
        <Card title="Import a file">
          <Steps of={IMPORTING} />
        </Card>
        <Card title="Route an OpenAI client through the proxy">
          <Steps of={PROXYING} />
          <p class="about">
            With no provider's key, <code>vouchlog proxy --demo</code> serves two stand-in models.
          </p>
        </Card>
      </div>
      {isEmpty && (
        <p class="about">
          To look around first, <code>vouchlog demo --serve</code> opens a separate registry that is already populated.
        </p>
      )}
    </Page>
  )
}
