// The prompt hook: the persona in the system prompt, and one block before the human's message.
import { guarded } from './local.mjs'
import { isHuman, isSubagent, outcomeOf, pluginMessage, textOf } from './messages.mjs'
import { Turn } from './turn.mjs'

const introducesCoder = ({ name, text }) => name === 'deployment:persona-prefix' && /coding agent/.test(text)

export function hookTurns(ctx, worker, tools, waitMs) {
  const turns = new WeakMap()
  const personas = new WeakMap()

  // The persona goes in through a variable, because DSH expands {{...}} in section text and not in values.
  ctx.systemPrompt.variable('agentlife_persona', () => '')
  ctx.systemPrompt.section({ name: 'agentlife:persona', order: 10, text: '{{agentlife_persona}}' })

  ctx.on('system-prompt/assemble', async (_assembly, context, next) => {
    const assembly = await next()
    const session = context.agent?.session
    if (!session) return assembly
    // DSH has announced that later releases will list no tools here.
    if (isSubagent(session)) return { ...assembly, tools: assembly.tools?.filter(({ name }) => !tools.has(name)) }
    let offered = assembly.tools
    const version = tools.version
    const answer = await turns.get(session)?.beginning()
    if (answer) {
      // Any change would make DSH append the whole system prompt to the history again.
      if (!personas.has(session)) personas.set(session, answer)
      tools.offer(answer.tools)
      // DSH listed the tools before it called this hook.
      if (tools.version !== version) offered = (await ctx.systemPrompt.assemble(context)).tools
    }
    const { persona = '', companion, left_out: leftOut = [] } = personas.get(session) ?? {}
    return {
      ...assembly,
      tools: offered?.filter(({ name }) => !(leftOut.includes(name) && tools.has(name))),
      sections: assembly.sections.filter((section) => !(companion && introducesCoder(section))),
      variables: { ...assembly.variables, agentlife_persona: persona },
    }
  })

  ctx.on(
    'agent/inbox/claimed',
    guarded(({ agent, message }) => isHuman(message) && turns.get(agent.session)?.prepare(textOf(message))),
  )

  ctx.on('agent/pre-step', async ({ agent: { session } }, next) => {
    let decision = await next()
    const turn = turns.get(session)
    if (!turn || decision.kind !== 'enter') return decision
    const fixes = (await turn.fixes()).map((block) => pluginMessage(block, session))
    if (fixes.length) decision = { ...decision, messages: [...fixes, ...decision.messages] }
    const humans = decision.messages.filter(isHuman)
    if (!humans.length) return decision
    const block = await turn.block(humans.map(textOf).join('\n'))
    if (typeof block !== 'string') return decision
    // The block is in the conversation once DSH has logged the message that follows it.
    turn.awaited = humans[0].id
    if (!block) return decision
    const at = decision.messages.indexOf(humans[0])
    return { ...decision, messages: decision.messages.toSpliced(at, 0, pluginMessage(block, session)) }
  })

  ctx.on(
    'session/event',
    guarded((session, { type, data, surfaceOp }) => {
      if (isSubagent(session)) return
      const turn = turns.get(session)
      if (type === 'turn/start') turns.set(session, new Turn(worker, session, waitMs))
      else if (type === 'compaction/summary') turn?.discard()
      else if (type === 'user/message' && data.id === turn?.awaited) worker.notify('confirm', { session: session.id })
      else if (type === 'turn/end') turns.delete(session)
      else if (type === 'tool/result' && (surfaceOp ?? 'append') === 'append') {
        const { ok, output } = outcomeOf(data.message)
        if (!ok) turn?.failed(output)
      }
    }),
  )
}
