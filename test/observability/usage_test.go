package observability

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A report has the fields of `kerf usage -o json` that these tests read.
type report struct {
	From, To time.Time
	Missing  []struct{ From, To time.Time }
	Rows     []struct {
		Name string
		hours
	}
	Total     hours
	Workloads []suggestion
}

type hours struct{ GrantedCardHours, UsedCardHours, LostCardHours, UnmeasuredCardHours, Cost float64 }

type suggestion struct {
	Workload, Verdict      string
	Shares                 int
	Asked, Peak, Suggested size
	CardsFreed             float64
}

type size struct{ MemoryMiB, Cores int }

func (r report) byName() map[string]hours {
	rows := map[string]hours{}
	for _, row := range r.Rows {
		rows[row.Name] = row.hours
	}
	return rows
}

// A reader runs `kerf usage` against one Prometheus.
type reader struct {
	t    testing.TB
	kerf string
	args []string
}

func newReader(t testing.TB, prometheus server, args ...string) reader {
	return reader{t, program(t, "kerf"), append([]string{"usage", "--prometheus-url=http://" + prometheus.address}, args...)}
}

func (r reader) try(args ...string) (output, notes string, err error) {
	var out, said bytes.Buffer
	command := exec.CommandContext(r.t.Context(), r.kerf, r.args...)
	command.Args, command.Stdout, command.Stderr = append(command.Args, args...), &out, &said
	err = command.Run()
	return out.String(), said.String(), err
}

func (r reader) text(args ...string) string {
	output, notes, err := r.try(args...)
	require.NoError(r.t, err, notes)
	return notes + output
}

func (r reader) report(args ...string) (answer report) {
	output, notes, err := r.try(append(args, "--output=json")...)
	require.NoError(r.t, err, notes)
	require.NoError(r.t, json.Unmarshal([]byte(output), &answer))
	return answer
}

func stamp(moment time.Time) string { return moment.Format(time.RFC3339Nano) }
