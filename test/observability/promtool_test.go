package observability

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func promtool(t *testing.T, input string, args ...string) {
	command := exec.CommandContext(t.Context(), needs(t, "promtool"), args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestAlertsFireWhenTheyShouldAndNotOtherwise(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "rules", "--lint-fatal", chart+"/rules/alerts.yaml")
	promtool(t, "", "test", "rules", "testdata/alerts.yaml")
}
