package limiter

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kerf-sh/kerf/api"
)

// Limits are what one container is held to.
type Limits struct {
	Shares []api.Share
	// StrictCores holds the container to its cores even on an idle card.
	StrictCores bool
}

const (
	limitsHeading = "version=1 strict=%t\n"
	limitsLine    = "card=%s memoryMiB=%d cores=%d\n"
)

var cardName = regexp.MustCompile(`^[!-~]{1,95}$`)

func (l Limits) encode() []byte {
	text := fmt.Appendf(nil, limitsHeading, l.StrictCores)
	for _, share := range l.Shares {
		text = fmt.Appendf(text, limitsLine, share.UUID, share.MemoryMiB, share.Cores)
	}
	return text
}

func readLimits(dir string) (Limits, error) {
	text, err := os.ReadFile(filepath.Join(dir, limitsFile))
	if err != nil {
		return Limits{}, err
	}
	return parseLimits(text)
}

func parseLimits(text []byte) (Limits, error) {
	var limits Limits
	heading, lines, _ := strings.Cut(string(text), "\n")
	if _, err := fmt.Sscanf(heading, limitsHeading, &limits.StrictCores); err != nil {
		return Limits{}, fmt.Errorf("the limits begin with %q, and only version 1 is known", heading)
	}
	for line := range strings.Lines(lines) {
		var share api.Share
		_, err := fmt.Sscanf(line, limitsLine, &share.UUID, &share.MemoryMiB, &share.Cores)
		if err != nil || !possible(share) {
			return Limits{}, fmt.Errorf("the limits have an impossible share: %q", strings.TrimSpace(line))
		}
		limits.Shares = append(limits.Shares, share)
	}
	if len(limits.Shares) == 0 || len(limits.Shares) > api.MaxCards {
		return Limits{}, fmt.Errorf("the limits name %d cards, not 1 to %d", len(limits.Shares), api.MaxCards)
	}
	if !bytes.Equal(limits.encode(), text) {
		return Limits{}, errors.New("the limits are not in the exact form that the library reads")
	}
	return limits, nil
}

func possible(share api.Share) bool {
	return cardName.MatchString(share.UUID) &&
		share.MemoryMiB >= 1 && share.MemoryMiB <= api.MaxMemoryMiB && share.Cores >= 0 && share.Cores <= 100
}
