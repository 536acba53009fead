// Writes the CycloneDX list of the packages inside the bundles, which a scanner cannot see in package.json.
import fs from 'node:fs'
import { v5 as uuidFromName } from 'uuid'
import { LIST_FILE, readPackage, type BundledPackage } from '../../sdk/scripts/bundled-packages.ts'

const toPurl = ({ name, version }: BundledPackage) =>
  `pkg:npm/${name.replace('@', '%40')}@${encodeURIComponent(version)}`

const SPDX_EXPRESSION = /^[\w.+()-]+( (AND|OR|WITH) [\w.+()-]+)*$/

function toComponent(type: string, bundled: BundledPackage) {
  const { version, license } = bundled
  const [name, group] = bundled.name.split('/').reverse()
  const licenses = license && [SPDX_EXPRESSION.test(license) ? { expression: license } : { license: { name: license } }]
  return { type, 'bom-ref': toPurl(bundled), group, name, version, purl: toPurl(bundled), licenses }
}

const bundled = ['sdk', 'server', 'web'].flatMap(
  (workspace) => JSON.parse(fs.readFileSync(`../${workspace}/${LIST_FILE}`, 'utf8')) as BundledPackage[],
)
const byPurl = new Map(bundled.map((each) => [toPurl(each), toComponent('library', each)]))
const purls = [...byPurl.keys()].sort()
const forge = toComponent('application', readPackage('..'))

const sbom = {
  bomFormat: 'CycloneDX',
  specVersion: '1.6',
  // From the content, so that the same sources build the same package.
  serialNumber: `urn:uuid:${uuidFromName([forge.purl, ...purls].join(' '), uuidFromName.URL)}`,
  version: 1,
  metadata: { component: forge },
  components: purls.map((purl) => byPurl.get(purl)),
  dependencies: [{ ref: forge.purl, dependsOn: purls }],
}
fs.writeFileSync('dist/sbom.cdx.json', `${JSON.stringify(sbom, null, 2)}\n`)
