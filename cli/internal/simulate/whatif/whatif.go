// Package whatif answers "would these pods fit?" by running the allocator on a snapshot of a cluster.
package whatif

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/model"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/internal/units"
)

// Ask places the question's pods beside those that are bound, and evicts none.
func (q *Question) Ask(ctx context.Context, snapshot *cluster.Snapshot, policy string) (*Answer, error) {
	if q.pods == 0 {
		return nil, errors.New(strings.Join(append([]string{"there are no pods to try: give a Pod, Job, Deployment or StatefulSet, or an operator's job"}, q.notes...), "; "))
	}
	if err := snapshot.Require("whether they fit", overview.QueueParts()...); err != nil {
		return nil, err
	}
	now, restrictions := time.Now(), model.RestrictionsOf(snapshot)
	m, err := model.New(snapshot, allocator.Config{Policy: policy, ForbidImplicitQueues: restrictions.ForbidImplicitQueues}, now)
	if err != nil {
		return nil, err
	}
	for _, queue := range q.queues {
		m.SetQueue(translate.Queue(queue))
	}
	for _, group := range slices.Concat(snapshot.Groups, q.groups) {
		m.SetGroup(m.Group(group))
	}
	answer := &Answer{Pods: make([]Outcome, 0, q.pods), Notes: slices.Concat(snapshot.Notes(), q.notes)}
	if m.Waiting > 0 {
		answer.Notes = append(answer.Notes, "the same room may go first to "+units.Count(m.Waiting, "pod")+" already waiting")
	}
	for _, w := range q.workloads {
		if restrictions.RestrictTenants {
			answer.Notes = append(answer.Notes, q.classNotes(w, snapshot)...)
		}
		submit(m, w, now, answer)
	}
	for more := true; more && ctx.Err() == nil; {
		decisions := m.Schedule(math.MaxInt)
		answer.record(decisions, m.Indices)
		more = decisions.More
	}
	answer.Fits = !slices.ContainsFunc(answer.Pods, func(pod Outcome) bool { return pod.Node == "" })
	return answer, ctx.Err()
}

// classNotes warns of the workload's PriorityClass and its group's. They cannot be judged, as a snapshot lacks their values.
func (q *Question) classNotes(w workload, snapshot *cluster.Snapshot) (notes []string) {
	var groupClass string
	for _, group := range slices.Concat(snapshot.Groups, q.groups) {
		if group.Namespace == w.pod.Namespace && group.Name == w.pod.Labels[api.LabelPodGroup] {
			groupClass = group.Spec.PriorityClassName
		}
	}
	for _, class := range slices.Compact([]string{w.pod.Spec.PriorityClassName, groupClass}) {
		if class != "" {
			notes = append(notes, fmt.Sprintf("the scheduler restricts tenants, and may refuse %s unless the annotation %s of its namespace lists the PriorityClass %s",
				w.name, api.AnnotationPriorityClasses, class))
		}
	}
	return notes
}

func submit(m *model.Model, w workload, now time.Time, answer *Answer) {
	spec := w.spec
	m.Complete(&spec, w.pod)
	spec.Eviction = allocator.MayNotEvict
	for i := range w.count {
		at := len(answer.Pods)
		if w.count > 1 {
			spec.Name = fmt.Sprintf("%s-%d", w.spec.Name, i)
		}
		// Their ages keep the order of the files.
		spec.ID, spec.Object, spec.Created = fmt.Sprint("new ", at), at, now.Add(time.Duration(at-MaxPods))
		answer.Pods = append(answer.Pods, Outcome{Workload: w.name, Pod: spec.Name})
		m.SetPod(spec)
	}
}
