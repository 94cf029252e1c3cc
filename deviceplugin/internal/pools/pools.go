// Package pools reads the file in which an operator gives each pool of nodes its settings.
package pools

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// Config is the settings of all the pools.
type Config struct {
	defaults Settings
	pools    []pool
}

type pool struct {
	Name         string     `json:"name"`
	NodeSelector labels.Set `json:"nodeSelector"`
	Settings
}

// Load reads the file. With no path, every node has the built-in settings.
func Load(path string) (Config, error) {
	if path == "" {
		return Parse(nil)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	config, err := Parse(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse reads YAML. A pool takes from the defaults whatever it leaves out.
func Parse(text []byte) (Config, error) {
	text, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return Config{}, err
	}
	file := struct {
		Defaults Settings          `json:"defaults"`
		Pools    []json.RawMessage `json:"pools"`
	}{Defaults: builtIn()}
	if err := decode(text, &file); err != nil {
		return Config{}, err
	}
	if err := file.Defaults.check(); err != nil {
		return Config{}, fmt.Errorf("defaults: %w", err)
	}
	config := Config{defaults: file.Defaults}
	for i, raw := range file.Pools {
		next := pool{Settings: file.Defaults}
		next.ExcludeCards = slices.Clone(next.ExcludeCards) // Decoding writes in place.
		if err = decode(raw, &next); err == nil {
			err = next.check()
		}
		if err != nil {
			return Config{}, fmt.Errorf("pools[%d] %q: %w", i, next.Name, err)
		}
		config.pools = append(config.pools, next)
	}
	return config, nil
}

func decode(text []byte, into any) error {
	unknown, err := strictjson.UnmarshalStrict(text, into)
	return errors.Join(append(unknown, err)...)
}

func (p pool) check() error {
	if len(p.NodeSelector) == 0 {
		return errors.New("nodeSelector is missing: settings for every node go under defaults")
	}
	if _, err := p.NodeSelector.AsValidatedSelector(); err != nil {
		return fmt.Errorf("nodeSelector: %w", err)
	}
	return p.Settings.check()
}

// For returns the name and settings of the first pool that selects the node, or else no name and the defaults.
func (c Config) For(nodeLabels map[string]string) (string, Settings) {
	for _, pool := range c.pools {
		if pool.NodeSelector.AsSelector().Matches(labels.Set(nodeLabels)) {
			return pool.Name, pool.Settings
		}
	}
	return "", c.defaults
}
