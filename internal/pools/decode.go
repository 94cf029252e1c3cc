package pools

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
)

// keys maps each key of a YAML mapping to a pointer to its value.
type keys map[string]any

// onlyDocument refuses a second document, which a decoder would leave unread. Empty ones do not count.
func onlyDocument(text []byte) (*yaml.Node, error) {
	only := &yaml.Node{}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return only, nil
		case err != nil:
			return nil, err
		case isEmpty(document.Content[0]):
		case !isEmpty(only):
			return nil, fmt.Errorf("line %d: a second YAML document begins: write all the settings in one", document.Line)
		default:
			only = document.Content[0]
		}
	}
}

func isEmpty(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// decode reads a mapping key by key, so that each error has its line. It leaves alone what the mapping does not set.
func decode(mapping *yaml.Node, known keys) error {
	if !isEmpty(mapping) && mapping.ShortTag() != "!!map" {
		return fmt.Errorf("line %d: found %s: write keys with values", mapping.Line, describe(mapping))
	}
	var values map[string]yaml.Node
	if err := mapping.Decode(&values); err != nil {
		return err
	}
	var failures error
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if into, ok := known[key]; !ok {
			failures = errors.Join(failures, fmt.Errorf("line %d: unknown key %q: write one of %s", value.Line, key, strings.Join(slices.Sorted(maps.Keys(known)), ", ")))
		} else if value.Decode(into) != nil || losesFraction(&value, into) {
			failures = errors.Join(failures, fmt.Errorf("line %d: %s is %s: write %s", value.Line, key, describe(&value), wanted(into)))
		}
	}
	return failures
}

// losesFraction catches what the decoder lets through: it reads 2.5 into an integer as 2.
func losesFraction(value *yaml.Node, into any) bool {
	var number float64
	_, isInteger := into.(*int64)
	return isInteger && value.Decode(&number) == nil && number != math.Trunc(number)
}

func describe(value *yaml.Node) string {
	switch value.ShortTag() {
	case "!!seq":
		return "a list"
	case "!!map":
		return "a mapping"
	case "!!str":
		return fmt.Sprintf("the text %q", value.Value)
	}
	return value.Value
}

func wanted(into any) string {
	switch into.(type) {
	case *int64:
		return "a whole number"
	case *bool:
		return "true or false"
	case *float64:
		return "a number"
	case *[]string:
		return "a list of single values, such as [0, 1]"
	case *[]yaml.Node:
		return "a list"
	case *labels.Set:
		return "labels with their values, each once"
	}
	return "a single value"
}
