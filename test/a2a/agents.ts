// Agents made with @a2a-js/sdk's own server, on loopback.
import { once } from 'node:events'
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk'
import { DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server'
import { jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express'
import express from 'express'
import { onTestFinished } from 'vitest'

const said = (parts) => ({ messageId: crypto.randomUUID(), role: 'ROLE_AGENT', parts })

function actions({ taskId, contextId }, bus) {
  const ids = { taskId, contextId }
  return {
    reply: (...parts) => bus.publish({ kind: 'message', data: Message.fromJSON({ ...said(parts), contextId }) }),
    start: () =>
      bus.publish({
        kind: 'task',
        data: Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_WORKING' } }),
      }),
    add: (part, append = false) =>
      bus.publish({
        kind: 'artifactUpdate',
        data: TaskArtifactUpdateEvent.fromJSON({ ...ids, append, artifact: { artifactId: 'answer', parts: [part] } }),
      }),
    end: (state = 'COMPLETED', text) =>
      bus.publish({
        kind: 'statusUpdate',
        data: TaskStatusUpdateEvent.fromJSON({
          ...ids,
          status: { state: `TASK_STATE_${state}`, message: text && said([{ text }]) },
        }),
      }),
  }
}

/** Set `agent.work` to say what it does, and `agent.front` to put Express middleware before it. */
export async function startAgent({ binding = 'JSONRPC', version = '1.0', streaming = false, modes } = {}) {
  const app = express()
  const server = app.listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}/agent`
  const common = { name: 'Agent', capabilities: { streaming }, defaultInputModes: modes, skills: [{ id: 'code' }] }
  const current = { ...common, supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: version }] }
  const card = version === '1.0' ? current : { ...common, url, preferredTransport: binding, protocolVersion: '0.3.0' }
  const agent = { url, card, server, messages: [], requests: [], canceled: [] }
  const running = new Map()
  const executor = {
    async execute(context, bus) {
      const message = Message.toJSON(context.userMessage)
      agent.messages.push(message)
      const canceled = new Promise((resolve) => running.set(context.taskId, { context, resolve }))
      await agent.work({ ...actions(context, bus), message, canceled })
    },
    async cancelTask(id, bus) {
      agent.canceled.push(id)
      actions(running.get(id).context, bus).end('CANCELED')
      running.get(id).resolve()
    },
  }
  const requestHandler = new DefaultRequestHandler(AgentCard.fromJSON(current), new InMemoryTaskStore(), executor)
  const options = {
    requestHandler,
    userBuilder: UserBuilder.noAuthentication,
    legacyCompat: { enabled: version !== '1.0' },
  }
  app.use(express.json({ type: '*/*' }), (request, response, next) => {
    agent.requests.push(request)
    return agent.front ? agent.front(request, response, next) : next()
  })
  app.use('/agent', (binding === 'JSONRPC' ? jsonRpcHandler : restHandler)(options))
  return agent
}
