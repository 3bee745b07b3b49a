// Queues what the human and the model said, without anything injected, and each compaction.
import { enqueue, guarded } from './local.mjs'
import { caller, inputOf, isHuman, isSubagent, outcomeOf, textOf } from './messages.mjs'

const LIMIT_MS = 60_000

/** Returns a function that queues the exchanges that are still going on. */
export function captureExchanges(ctx, worker) {
  const open = new Map()

  function queue(session, event) {
    enqueue({ ...caller(session), ...event })
    worker.notify('drain')
  }

  function close(session) {
    if (!open.has(session)) return
    const { replies, calls, isPrivate, ...said } = open.get(session)
    open.delete(session)
    const exchange = { ...said, type: 'exchange', reply: replies.filter(Boolean).join('\n\n') }
    if (isPrivate) worker.notify('drain', { exchange: { ...caller(session), ...exchange } })
    else queue(session, exchange)
  }

  function begin(session, message, user) {
    close(session)
    const exchange = { message: message.id, time: new Date(), user, replies: [], calls: new Map(), steps: [] }
    open.set(session, exchange)
    // Without an answer it is queued like any other, and the worker sorts it out later.
    worker.call('private', { session: session.id, text: user }, LIMIT_MS).then(
      (isPrivate) => (exchange.isPrivate = isPrivate),
      () => {},
    )
  }

  ctx.on(
    'session/event',
    guarded((session, { type, data, surfaceOp }) => {
      // An event that replaces earlier ones is DSH rewriting history, and nobody speaking.
      if (isSubagent(session) || (surfaceOp ?? 'append') !== 'append') return
      // A turn that a schedule or a reminder started has a reply, and no words of the user's.
      if (type === 'assistant/message' && !open.has(session)) begin(session, data.message, '')
      const exchange = open.get(session)
      if (type === 'user/message' && isHuman(data)) begin(session, data, textOf(data))
      else if (type === 'assistant/message') exchange.replies.push(textOf(data.message))
      else if (type === 'tool/call') exchange?.calls.set(data.callId, { tool: data.name, input: inputOf(data) })
      else if (type === 'tool/result' && exchange) {
        const { callId, ...outcome } = outcomeOf(data.message)
        if (exchange.calls.has(callId)) exchange.steps.push({ ...exchange.calls.get(callId), ...outcome })
      } else if (type === 'compaction/summary') queue(session, { type: 'compaction' })
      else if (type === 'turn/end') close(session)
    }),
  )

  return () => [...open.keys()].forEach(close)
}
