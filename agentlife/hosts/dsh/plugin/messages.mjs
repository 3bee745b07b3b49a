// DSH's sessions and messages.
import { randomUUID } from 'node:crypto'

export const textOf = (message) =>
  message.content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')

// A subagent's task also has the source 'user', so both checks are needed.
export const isHuman = (message) => message.source.kind === 'user'
export const isSubagent = (session) => session.header.origin === 'subagent'

// The folder that the conversation began in: a later `cd` must not carry talk into another space.
export const caller = (session) => ({ session: session.id, cwd: session.header.cwd })

/** A user-role message marked as this plugin's. The marking changed with log format 4. */
export function pluginMessage(text, session) {
  const source =
    session?.header.version < 4 ? { kind: 'plugin', plugin: 'agentlife' } : { kind: 'plugin:agentlife' }
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}

const KEPT_OF_OUTPUT = 6000

/** A tool's result. Only a failure has its output, and of a long one only the start and the end. */
export function outcomeOf(message) {
  const result = message.toolCallId ? message : message.content[0] // DSH 0.1 keeps it in the first block.
  const text = textOf(result)
  // To DSH a command that ran is no error, however it ended.
  const ok = !result.isError && !/\[(exit code: -?\d+|killed by signal: \w+)\]\s*$/.test(text.slice(-60))
  const isLong = text.length > 2 * KEPT_OF_OUTPUT
  const output = isLong ? `${text.slice(0, KEPT_OF_OUTPUT)}\n${text.slice(-KEPT_OF_OUTPUT)}` : text
  return { callId: result.toolCallId, ok, output: ok ? '' : output }
}

/** A tool call's command or path, and none of a file's content. */
export function inputOf(call) {
  try {
    const { command, file_path: path } = JSON.parse(call.arguments)
    return String(command ?? path ?? '').slice(0, KEPT_OF_OUTPUT)
  } catch {
    return '' // The model's arguments were no JSON.
  }
}
