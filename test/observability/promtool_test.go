package observability

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func promtool(t testing.TB, input string, args ...string) {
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

func TestTheHourlyRecordsBookEachSecondOnce(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "rules", "--lint-fatal", chart+"/rules/bill.yaml")
	promtool(t, "", "test", "rules", "testdata/bill.yaml")
}

func TestTheManualsJoinWithDCGMFindsEachContainersCards(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/how-to/monitoring.md")
	require.NoError(t, err)
	_, rest, found := strings.Cut(string(manual), "```promql")
	require.True(t, found)
	query, _, _ := strings.Cut(rest, "```")
	cases, err := os.ReadFile("testdata/join.yaml")
	require.NoError(t, err)
	require.Contains(t, strings.Join(strings.Fields(string(cases)), " "), strings.Join(strings.Fields(query), " "))
	promtool(t, "", "test", "rules", "testdata/join.yaml")
}
