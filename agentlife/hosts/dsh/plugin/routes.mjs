// The page and the status bar's data, behind DSH's own login.
import { words } from './local.mjs'

const LIMIT_MS = 180_000 // "Write now" waits for a model.
const HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' }

export function addRoutes(ctx, worker) {
  async function relay(request) {
    const query = Object.fromEntries(new URL(request.url).searchParams)
    const cwd = query.session && ctx.get('sessions')?.get(query.session)?.header.cwd
    if (cwd) query.cwd ??= cwd
    try {
      const params = { method: request.method, query, body: await request.text() }
      const { status, type, body } = await worker.call('http', params, LIMIT_MS)
      return new Response(Buffer.from(body, 'base64'), { status, headers: { ...HEADERS, 'content-type': type } })
    } catch (error) {
      return Response.json({ error: error.message }, { status: 503, headers: HEADERS })
    }
  }
  const register = (path, methods, fetch) =>
    ctx.connection.fetch.register({ path, methods, requestBody: 'buffered', fetch })
  register('/api/agentlife', ['GET', 'POST'], relay)
  register('/api/agentlife.words', ['GET'], async () => Response.json(words(), { headers: HEADERS }))
}
