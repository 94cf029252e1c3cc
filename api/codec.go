package api

import (
	"encoding/json"
	"errors"
	"fmt"
)

// FormatVersion is the version of the grants and inventories that this release writes.
const FormatVersion = 1

// ErrUnknownVersion marks a grant or inventory in a format that this release cannot read.
var ErrUnknownVersion = errors.New("unknown version")

// decode reports a foreign version ahead of any other fault, as its fields may have other types.
func decode(annotation, text string, into any, version *int) error {
	err := json.Unmarshal([]byte(text), into)
	if *version != FormatVersion && (err == nil || *version != 0) {
		return fmt.Errorf("annotation %s has %w %d; this release reads version %d", annotation, ErrUnknownVersion, *version, FormatVersion)
	}
	if err != nil {
		return fmt.Errorf("annotation %s is malformed: %w", annotation, err)
	}
	return nil
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only strings, integers and booleans get here.
	}
	return string(text)
}
