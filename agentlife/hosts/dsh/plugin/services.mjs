// What the worker may ask of DSH: its model, its search and its conversations.
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { guarded } from './local.mjs'
import { isSubagent, pluginMessage } from './messages.mjs'

const LIMIT_MS = 120_000
const BYTES_A_TOKEN = 4
const SETTLING_MS = 10_000 // The worker's first tick can come before DSH has its services and conversations.

export function services(ctx, waitMs) {
  let settled = Date.now() + Math.max(SETTLING_MS, waitMs)
  let lastRoute

  ctx.on(
    'session/event',
    guarded((session, { type }) => {
      if (type === 'assistant/message' && !isSubagent(session)) lastRoute = session.requestContext()
    }),
  )

  async function onceThere(find) {
    for (;;) {
      const found = await find()
      if (found || Date.now() >= settled) return found
      await sleep(50)
    }
  }

  /** The model that the user last talked to, else DSH's default. */
  async function route() {
    const found = await onceThere(() => {
      const route = lastRoute ?? ctx.get('agentDefaultModel')?.currentSelection()
      return ctx.llm.listProviders().some(({ id }) => id === route?.provider) && route
    })
    if (!found) throw new Error('no model')
    return { provider: found.provider, model: found.model }
  }

  /** A live conversation. With a web interface, a stored one is resumed unless the user archived it. */
  async function conversation(id) {
    if (ctx.get('workspaceRegistry')?.archivedSessionIds?.includes(id)) return
    return ctx.agents.get(id) ?? (await ctx.get('sessionController')?.resolveAgent(id))?.agent
  }

  async function createConversation(cwd) {
    const controller = ctx.get('sessionController')
    if (!controller) {
      const options = { sessionId: randomUUID(), meta: { cwd }, agentOptions: await route() }
      return (await ctx.agents.create(options)).agent
    }
    const workspace = await ctx.get('workspaceRegistry')?.resolveByPath(cwd)
    return ctx.agents.get((await controller.create(workspace ? { workspaceId: workspace.id } : { cwd })).sessionId)
  }

  return {
    /** DSH is closing, so nothing more will turn up. */
    stopWaiting: () => void (settled = 0),

    async complete({ system, text, max_tokens: maxTokens, model: named }) {
      const signal = AbortSignal.timeout(LIMIT_MS)
      const call = { ...(await route()), ...(named && { model: named }), system, maxTokens, signal }
      // DSH's default is to think hard, and it refuses an effort that the model lacks.
      const { reasoning } = await ctx.llm.resolveModelInfo(call.provider, call.model, signal)
      if (reasoning?.efforts.some(({ id }) => id === 'off')) call.reasoningEffort = 'off'
      const answer = { text: '', tokens: 0 }
      for await (const chunk of ctx.llm.stream({ ...call, messages: [pluginMessage(text)] })) {
        if (chunk.type === 'text-delta') answer.text += chunk.text
        if (chunk.type === 'usage') {
          const { inputTokens = 0, cacheReadTokens = 0, outputTokens = 0 } = chunk.usage
          answer.tokens = inputTokens + cacheReadTokens + outputTokens
        }
        // A failed call does not throw. It ends with a chunk that says why.
        if (chunk.type === 'finish' && chunk.reason.kind !== 'stop') {
          const { kind, failure } = chunk.reason
          answer.failure = failure?.message || (kind === 'max-tokens' ? 'length' : kind)
          answer.retry_after = (failure?.providerRetryAfterMs ?? 0) / 1000
        }
      }
      // DSH reports no usage for a reply that broke off, though it is paid for.
      if (answer.text) answer.tokens ||= Math.ceil(Buffer.byteLength(system + text + answer.text) / BYTES_A_TOKEN)
      return answer
    },

    async search({ query }) {
      const web = await onceThere(() => ctx.get('web'))
      if (!web) throw new Error('no search')
      return (await web.search({ query, maxResults: 8 }, AbortSignal.timeout(LIMIT_MS))).sources
    },

    async wake({ session, text }) {
      const agent = await onceThere(() => conversation(session).catch(() => {}))
      if (!agent) return false
      agent.followup(pluginMessage(text, agent.session))
      await ctx.get('sessions').flush(agent.session) // It counts as sent, so a restart must not lose it.
      return true
    },

    async open({ text, cwd }) {
      const agent = await createConversation(cwd ?? process.cwd())
      agent.followup(pluginMessage(text, agent.session))
      return agent.session.id
    },
  }
}
