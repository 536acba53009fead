import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { packageFile } from '../../src/platform/package-root.ts'

/** A folder imports only from those before it. */
const ORDER = [
  'platform',
  'statistics',
  'access',
  'versions',
  'providers',
  'datasets',
  'prompts',
  'agents',
  'traces',
  'metrics',
  'imports',
  'evaluations',
  'comparisons',
  'erasure',
  'record',
  'diagnosis',
  'brok',
  'gallery',
  'insights',
  'app',
  'cli',
]

const root = packageFile('server', 'src')
const files = fs.readdirSync(root, { recursive: true }).filter((file) => file.endsWith('.ts'))
const folderOf = (file) => file.split(path.sep)[0]
const sourceOf = (file) => fs.readFileSync(path.join(root, file), 'utf8')

const imports = files.flatMap((from) =>
  [...sourceOf(from).matchAll(/(?:from |import |import\()'(\.[^']+)'/g)]
    .map(([, target]) => ({ from, to: path.join(path.dirname(from), target) }))
    .filter(({ to }) => !to.startsWith('..')),
)

test('every folder has its place in the order', () => {
  expect([...new Set(files.map(folderOf))].sort()).toEqual(ORDER.toSorted())
})

test('a folder imports only from the folders before it', () => {
  expect(imports.length).toBeGreaterThan(100)
  expect(imports.filter(({ from, to }) => ORDER.indexOf(folderOf(to)) > ORDER.indexOf(folderOf(from)))).toEqual([])
})

test('the CLI is a client: only start-up reaches into the server, and the rest takes only limits', () => {
  const startUp = /^cli.(connect|commands.(serve|operator))\.ts$/
  const isShared = (to) => /^(cli|platform|statistics)/.test(to) || to.endsWith('limits.ts')
  expect(imports.filter(({ from, to }) => folderOf(from) === 'cli' && !isShared(to) && !startUp.test(from))).toEqual([])
})

test('no file is in an import circle, even by its types', () => {
  const targets = new Map(
    ['server', 'sdk', 'web'].flatMap((workspace) =>
      fs
        .readdirSync(packageFile(workspace, 'src'), { recursive: true })
        .filter((file) => /\.tsx?$/.test(file))
        .map((file) => packageFile(workspace, 'src', file))
        .map((file) => [
          file,
          [...fs.readFileSync(file, 'utf8').matchAll(/(?:from |import |import\()'(\.[^']+)'/g)].map(([, target]) =>
            path.join(path.dirname(file), target),
          ),
        ]),
    ),
  )
  const visited = new Set()
  function circlesFrom(file, trail) {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(' > ')]
    if (visited.has(file)) return []
    visited.add(file)
    return (targets.get(file) ?? []).flatMap((target) => circlesFrom(target, [...trail, file]))
  }
  expect([...targets.values()].flat().filter((target) => targets.has(target)).length).toBeGreaterThan(1000)
  expect([...targets.keys()].flatMap((file) => circlesFrom(file, []))).toEqual([])
})

const RUN_STORAGE = {
  'a table': /(["'`])(Imported|Ungraded)?Run\1|^\s*(Imported|Ungraded)?Run:/m,
  "Prisma's model": /\.(run|importedRun|ungradedRun)\.(find|count|aggregate|groupBy|create|update|upsert|delete)/,
  "a side's runs": /\(\$\{[^}]*\.runs\}\)/,
  'a column': /\boutcome (=|<>|IN) \(?'|"(toolCalls|finishReason|httpStatus)"|score-sql\.ts/,
}

test.for(Object.entries(RUN_STORAGE))('only evaluations knows how runs are stored: %s', ([what, pattern]) => {
  const folders = new Set(files.filter((file) => pattern.test(sourceOf(file))).map(folderOf))
  expect([...folders], what).toEqual(['evaluations'])
})

test('the planner is steered only through planner.ts', () => {
  expect(files.filter((file) => /OFFSET 0|::xid/.test(sourceOf(file))).map((file) => path.basename(file))).toEqual([
    'planner.ts',
  ])
})

test('only the outbound client can call out', () => {
  const callers = files.filter(
    (file) => folderOf(file) !== 'cli' && /from 'undici'|\bfetch\(|node:https|sdk\/client\//.test(sourceOf(file)),
  )
  expect(callers).toEqual(
    ['address-guard.ts', 'outbound.ts', 'proxied-calls.ts'].map((name) => path.join('platform', 'network', name)),
  )
})

test("the web app's areas share only through ui and api", () => {
  const web = packageFile('web', 'src')
  const areaOf = (file) => /^pages.[^/\\]+/.exec(file)?.[0]
  const crossings = fs
    .readdirSync(web, { recursive: true })
    .filter((file) => (/\.tsx?$/.test(file) && areaOf(file) !== undefined) || /^(ui|api).*\.tsx?$/.test(file))
    .flatMap((from) =>
      [...fs.readFileSync(path.join(web, from), 'utf8').matchAll(/from '(\.[^']+)'/g)].map(([, target]) => [
        from,
        path.join(path.dirname(from), target),
      ]),
    )
    .filter(([from, to]) => areaOf(to) && areaOf(to) !== areaOf(from))
  expect(crossings).toEqual([])
})

/** Every module that a workspace's sources, scripts and settings import: a package's name, or a path from the root. */
function importsIn(workspace) {
  const list = (folder, recursive) =>
    fs.readdirSync(packageFile(folder), { recursive }).map((file) => path.join(folder, file))
  const folders = ['src', 'scripts'].map((name) => path.join(workspace, name))
  return [
    ...list(workspace, false),
    ...folders.filter((folder) => fs.existsSync(packageFile(folder))).flatMap((folder) => list(folder, true)),
  ]
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((from) =>
      [...fs.readFileSync(packageFile(from), 'utf8').matchAll(/(?:from |import |import\()'([^']+)'/g)].map(
        ([, target]) => ({ from, to: target.startsWith('.') ? path.join(path.dirname(from), target) : target }),
      ),
    )
}

test.each([
  ['sdk', 'server or web', /^(@broks-forge\/)?(server|web)\b/],
  ['web', 'server', /^(@broks-forge\/)?server\b/],
])('%s imports nothing from %s', (workspace, _others, forbidden) => {
  const found = importsIn(workspace)
  expect(found.length).toBeGreaterThan(30)
  expect(found.filter(({ to }) => forbidden.test(to))).toEqual([])
})
