// Package why explains a wait: what a pod or group needs, what stands in the way, the nearest fit, and what would help.
//
// What stands in the way is the scheduler's own verdict. Whether there is room is the allocator's, on a snapshot that
// knows nothing of pod affinity, volumes or reservations. Only how near a pod comes to fitting is measured here.
package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// An Answer is an explanation, in sentences.
type Answer struct {
	Summary string `json:"summary"`
	Waiting bool   `json:"waiting"`
	// Queue and Place are absent where they are not known.
	Queue string `json:"queue,omitempty"`
	Place *Place `json:"place,omitempty"`
	// Reason is that of the PodScheduled condition.
	Reason    string   `json:"reason,omitempty"`
	Needs     []string `json:"needs,omitempty"`
	Holds     []string `json:"holds,omitempty"`
	Obstacles []string `json:"obstacles,omitempty"`
	Nearest   []string `json:"nearestFit,omitempty"`
	Help      []string `json:"help,omitempty"`
	// Notes say what could not be read.
	Notes []string `json:"notes"`
}

// An inquiry is one question about one snapshot.
type inquiry struct {
	snapshot *cluster.Snapshot
	overview *overview.Overview
	Answer
}

// Explain answers for NAME, pod/NAME or group/NAME. A bare name is a pod's if there is one.
func Explain(snapshot *cluster.Snapshot, namespace, subject string) (Answer, error) {
	kind, name, err := parseSubject(subject)
	if err != nil {
		return Answer{}, err
	}
	q := &inquiry{snapshot: snapshot, overview: overview.Of(snapshot), Answer: Answer{Notes: snapshot.Notes()}}
	if pod := cluster.Find(snapshot.Pods, namespace, name); pod != nil && kind != "group" {
		q.explainPod(pod)
		return q.Answer, nil
	}
	parts := []cluster.Part{cluster.Pods}
	if kind != "pod" {
		parts = append(parts, cluster.Groups)
	}
	if err := snapshot.RequireIn(namespace, "the state of "+subject, parts...); err != nil {
		return Answer{}, err
	}
	group := q.groupNamed(namespace, name)
	if !group.exists() || kind == "pod" {
		return Answer{}, q.notFound(cmp.Or(kind, "pod or group"), namespace, name)
	}
	q.explainGroup(group)
	return q.Answer, nil
}

func parseSubject(subject string) (kind, name string, err error) {
	kind, name, qualified := strings.Cut(subject, "/")
	switch {
	case !qualified && subject != "":
		return "", subject, nil
	case name != "" && slices.Contains([]string{"pod", "pods", "po"}, kind):
		return "pod", name, nil
	case name != "" && slices.Contains([]string{"group", "podgroup", "podgroups", "podgroup.kerf.sh", "kpg"}, kind):
		return "group", name, nil
	}
	return "", "", fmt.Errorf("cannot read %q: write NAME, pod/NAME or group/NAME, and give the namespace with -n", subject)
}

func (q *inquiry) notFound(kind, namespace, name string) error {
	missing := fmt.Sprintf("no %s named %q in namespace %s", kind, name, namespace)
	var waiting []string
	for _, pod := range q.snapshot.Pods {
		if pod.Namespace != namespace && (pod.Name == name || overview.GroupName(pod) == name) {
			return fmt.Errorf("%s: try -n %s", missing, pod.Namespace)
		}
		if pod.Namespace == namespace && overview.IsWaiting(pod) {
			waiting = append(waiting, pod.Name)
		}
	}
	if near, ok := spelling.Near(name, waiting); ok {
		return fmt.Errorf("%s: did you mean %q?", missing, near)
	}
	return fmt.Errorf("%s", missing)
}

// Describe writes the answer under headings.
func (a Answer) Describe(text *output.Text) {
	text.Line(output.Bold.Of("%s", a.Summary))
	var place []string
	if a.Place != nil {
		place = []string{a.Place.String()}
	}
	for _, section := range []struct {
		title string
		lines []string
	}{{"Needs", a.Needs}, {"Holds", a.Holds}, {"In the way", a.Obstacles}, {"In line", place}, {"Nearest fit", a.Nearest}, {"What would help", a.Help}} {
		if len(section.lines) > 0 {
			text.Line()
			text.Line(output.Accent.Of("%s", section.title))
		}
		for _, line := range section.lines {
			text.Linef("  %s", line)
		}
	}
}

func say(section *[]string, format string, args ...any) {
	*section = append(*section, fmt.Sprintf(format, args...))
}

func nameQueue(name string) string {
	if name == "" {
		return "an unknown queue"
	}
	return "queue " + name
}

func nameOf(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
