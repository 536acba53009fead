import { formatJsonSetting } from '../../ui/display/format.ts'
import { Code, DescriptionList } from '../../ui/display/text.tsx'
import { useProviders } from '../../ui/forms/agent/provider-select.tsx'
import type { SimulatorSettings } from '../../ui/forms/evaluation/simulator-settings.ts'
import { Section } from '../../ui/layout/page.tsx'
import { OpenLink } from '../../ui/navigation/links.tsx'

export function SimulatorContent({ simulator }: { simulator: SimulatorSettings }) {
  const { provider, model, maxTurns, instructions, parameters } = simulator
  const providers = useProviders()
  const name = providers ? (providers.find(({ id }) => id === provider)?.name ?? 'A deleted provider') : '…'
  return (
    <Section title="Simulated user">
      <DescriptionList
        rows={[
          [
            'Provider',
            <OpenLink key="provider" id={provider}>
              {name}
            </OpenLink>,
          ],
          ['Model', model ?? "The provider's default"],
          ['Most turns', maxTurns],
          ['Instructions', instructions],
          ['Parameters', parameters != null && <Code key="parameters">{formatJsonSetting(parameters)}</Code>],
        ]}
      />
    </Section>
  )
}
