// A small registry with something for every page to show.
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'

const DAY = 86_400_000

/** `name` makes each id and `text` each piece of free text, so that a test can make them hostile. */
export async function startScene({ name = (id) => id, text = (words) => words, ...options } = {}) {
  const clock = manualClock('2026-03-01T10:00:00Z')
  const registry = await startRegistry({ clock, ...options })
  const skill = name('code')
  const lab = await registry.issuer(name('lab'), { owner: name('lab-owner') })
  const router = await registry.enrol(name('router'), 'router')
  const card = (delegate, model_version, quality_score) =>
    delegate.putCard({
      delegate_id: delegate.id,
      name: text('A delegate'),
      endpoint: text('https://agents.example/run'),
      model_version: name(model_version),
      capabilities: [{ name: skill, quality: { quality_score } }],
    })
  const attest = (delegate, score, cost_per_call_usd) =>
    lab.attest(
      claim(delegate.id, score, { skill, benchmark: name('bench'), cost_per_call_usd, evidence: { url: text('run') } }),
    )

  const [leader, steady, boaster] = await Promise.all(
    ['leader', 'steady', 'boaster'].map((id) => registry.enrol(name(id), 'delegate', { owner: name(`${id}-owner`) })),
  )
  await Promise.all([card(leader, 'v1', 0.9), card(steady, 'v1', 0.7), card(boaster, 'v1', 0.99)])
  await attest(leader, 0.5, 0.5)
  clock.advance(DAY)
  await card(leader, 'v2', 0.9)
  const top = await attest(leader, 0.9, 0.5)
  await attest(steady, 0.7, 0.1)
  await attest(boaster, 0.3, 0.2)
  const mistake = await attest(steady, 0.1, 0.1)
  clock.advance(DAY)
  const revocation = await lab.revoke({ id: mistake.id, reason: text('a bad run') })
  await leader.fileReply({ id: top.id, text: text('The run was fair.') })
  await boaster.observe({ observations: reports(boaster.id, 20, 1, { skill }) })

  const task = name('task-1')
  const decision = await router.decide({ skill, task_id: task, explore: false })
  const provenance = {
    verification_status: 'tool_verified',
    contract_violations: ['deadline_exceeded', text('other')],
    evidence: [
      { source: text('tests'), kind: text('run'), uri: text('https://ci.example/1'), summary: text('passed') },
    ],
  }
  await router.observe({
    observations: [{ task_id: task, delegate_id: leader.id, skill, score: 1, decision_id: decision.id, provenance }],
  })
  const error = { code: name('TIMEOUT'), category: 'runtime', message: text('no answer') }
  await leader.observe({
    observations: [{ task_id: name('task-1a'), parent_task_id: task, delegate_id: steady.id, skill, error }],
  })
  clock.advance(DAY)

  const at = (folder, id) => `/console/${folder}/${encodeURIComponent(id)}`
  const pages = [
    '/',
    '/?view=cost',
    at('delegates', leader.id),
    at('delegates', steady.id),
    at('attestations', top.id),
    at('decisions', decision.id),
    at('tasks', task),
    at('parties', lab.id),
    at('parties', router.id),
    at('log', revocation.log_index),
    ...['alerts', 'decisions', 'parties', 'log', 'verify', 'admin', 'admin?view=attestations'].map(
      (page) => `/console/${page}`,
    ),
  ]
  return { ...registry, clock, skill, lab, router, leader, steady, boaster, top, mistake, decision, pages }
}
