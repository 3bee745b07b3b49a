// Finds a Python that is new enough, and runs a script with it. Neither keeps DSH from starting or ending.
import { spawn } from 'node:child_process'
import { closeSync, mkdirSync, openSync } from 'node:fs'

const NAMES = ['python3', 'python', 'python3.14', 'python3.13', 'python3.12', 'python3.11']
const CANDIDATES = [
  ...(process.platform === 'win32' ? [['py', '-3']] : []),
  ...NAMES.map((name) => [name]),
  ['uv', 'run', '--no-project', '--python', '>=3.11', 'python'], // It downloads one if need be.
]
const IS_NEW_ENOUGH = 'import sys; sys.exit(sys.version_info < (3, 11))'

// Never in the workspace: Windows looks there for a program first, and uv and pyenv for their settings.
const succeeds = ([program, ...words], folder, output = 'ignore') =>
  new Promise((done) =>
    spawn(program, words, { cwd: folder, stdio: ['ignore', output, output], windowsHide: true })
      .on('error', () => done(false))
      .on('exit', (code) => done(code === 0))
      .unref(),
  ).catch(() => false)

/** Returns the start of its command line, or nothing. */
export async function findPython(preferred, folder) {
  mkdirSync(folder, { recursive: true })
  for (const python of preferred ? [[preferred], ...CANDIDATES] : CANDIDATES) {
    if (await succeeds([...python, '-c', IS_NEW_ENOUGH], folder)) return python
  }
}

/** Returns whether it worked. What it prints goes to the end of the log. */
export function runScript(python, words, folder, log) {
  const output = openSync(log, 'a')
  return succeeds([...python, '-P', '-X', 'utf8', ...words], folder, output).finally(() => closeSync(output))
}
