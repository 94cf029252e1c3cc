package limiter

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ensureContent leaves a file alone if it is already right.
func ensureContent(path string, content []byte, mode fs.FileMode) error {
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, content) {
		return nil
	}
	return replaceFile(path, content, mode)
}

// replaceFile never writes in place: readers see a whole file, and mappings keep the old one.
func replaceFile(path string, content []byte, mode fs.FileMode) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Chmod(mode), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
