package pools

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const example = `
defaults: {slotsPerCard: 4, excludeCards: [0, GPU-AB]}
pools:
- {name: dense, nodeSelector: {pool: dense, zone: a}, memoryOvercommit: 1.5, excludeCards: ["1"]}
- {name: cdi, nodeSelector: {zone: a}, handOver: cdi}
`

func TestTheFirstMatchingPoolIsLaidOverTheDefaults(t *testing.T) {
	config, err := Parse([]byte(example))
	require.NoError(t, err)

	name, dense := config.For(map[string]string{"pool": "dense", "zone": "a"})
	require.Equal(t, "dense", name)
	require.Equal(t, int64(4), dense.SlotsPerCard)
	require.Equal(t, 1.5, dense.MemoryOvercommit)
	require.Equal(t, Auto, dense.HandOver)
	require.True(t, dense.Excludes(1, "GPU-cd"))
	require.False(t, dense.Excludes(0, "GPU-ab"))

	name, other := config.For(map[string]string{"pool": "dense"})
	require.Empty(t, name)
	require.Equal(t, 1.0, other.MemoryOvercommit)
	require.True(t, other.Excludes(0, "GPU-cd"))
	require.True(t, other.Excludes(5, "GPU-ab"))
	require.False(t, other.Excludes(1, "GPU-cd"))
}

func TestPoolsMayShareSettingsByAnAnchorAndGoWithoutNames(t *testing.T) {
	config, err := Parse([]byte(`
pools:
- &first {nodeSelector: {shared: true}, slotsPerCard: 4, driverRoot: /opt/nvidia}
- {<<: *first, nodeSelector: {rack: 7}}
`))
	require.NoError(t, err)
	require.True(t, config.DriverRootVaries())
	for _, labels := range []map[string]string{{"shared": "true"}, {"rack": "7"}} {
		_, settings := config.For(labels)
		require.Equal(t, int64(4), settings.SlotsPerCard)
		require.Equal(t, "/opt/nvidia", settings.DriverRoot)
	}
}

func TestAnEmptyFileGivesTheBuiltInSettings(t *testing.T) {
	for _, text := range []string{"", "# nothing", "defaults:\npools:\n", "---\n", "---\ndefaults: {slotsPerCard: }\n---\n# more to come\n"} {
		config, err := Parse([]byte(text))
		require.NoError(t, err)
		_, settings := config.For(nil)
		require.Equal(t, builtIn(), settings)
	}
}

func badFiles() map[string]string {
	return map[string]string{
		`default: {}`:                                        `line 1: unknown key "default": write one of defaults, pools`,
		`defaults: {slotspercard: 3}`:                        `defaults: line 1: unknown key "slotspercard"`,
		"defaults: {}\ndefaults: {}":                         `line 2: mapping key "defaults" already defined`,
		`defaults: {slotsPerCard: 0}`:                        `slotsPerCard is 0: write 1 to 1000`,
		"defaults:\n  slotsPerCard: ten":                     `line 2: slotsPerCard is the text "ten": write a whole number`,
		`defaults: {memoryOvercommit: 0.5}`:                  `memoryOvercommit is 0.5`,
		`defaults: {coresOvercommit: 150}`:                   `coresOvercommit is 150: write a factor`,
		`defaults: {handOver: envvar}`:                       `did you mean "env"`,
		`defaults: {mig: on-demand}`:                         `did you mean "onDemand"`,
		`defaults: {mig: existing, enableMIG: true}`:         `enableMIG needs mig: onDemand`,
		`defaults: {enableMIG: maybe}`:                       `write true or false`,
		`defaults: {cdiKind: gpu}`:                           `cdiKind is "gpu"`,
		`defaults: {cdiKind: a/b}`:                           `cdiKind is "a/b"`,
		`defaults: {excludeCards: [-1]}`:                     `excludeCards has "-1"`,
		`defaults: {excludeCards: ["0,1"]}`:                  `excludeCards has "0,1"`,
		`pools: [{name: a}]`:                                 `pools[0] "a": nodeSelector is missing`,
		`pools: [{nodeSelector: {a b: c}}]`:                  `pools[0] "": nodeSelector:`,
		`pools: [{name: a, nodeSelector: {a: b}, slots: 1}]`: `pools[0] "a": line 1: unknown key "slots"`,

		"defaults: {slotsPerCard: 4}\n---\ndefaults: {slotsPerCard: 20}":               `line 2: a second YAML document begins`,
		"pools:\n- {name: a, nodeSelector: {a: b}}\n- {name: a, nodeSelector: {a: c}}": `pools[1] "a": line 3: pools[0] has that name already`,
		`defaults: {slotsPerCard: 2.5}`:                                                `slotsPerCard is 2.5: write a whole number`,
		`defaults: {memoryOvercommit: "1,5"}`:                                          `memoryOvercommit is the text "1,5": write a number`,
		`defaults: {coresOvercommit: .nan}`:                                            `coresOvercommit is NaN`,
		`defaults: {excludeCards: 0}`:                                                  `excludeCards is 0: write a list`,
		`defaults: {handOver: [env]}`:                                                  `handOver is a list: write a single value`,
		`defaults: {driverRoot: run/nvidia}`:                                           `driverRoot is "run/nvidia"`,
		`defaults: 4`:                                                                  `defaults: line 1: found 4: write keys with values`,
		`pools: {name: a}`:                                                             `pools is a mapping: write a list`,
		`pools: [{nodeSelector: a=b}]`:                                                 `nodeSelector is the text "a=b": write labels`,
	}
}

func TestABadFileIsRefusedByName(t *testing.T) {
	for text, want := range badFiles() {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, want, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(example)
	for text := range badFiles() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if config, err := Parse([]byte(text)); err == nil {
			_, settings := config.For(map[string]string{"zone": "a"})
			require.NoError(t, settings.check())
		}
	})
}
