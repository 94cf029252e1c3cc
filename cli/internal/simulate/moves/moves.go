// Package moves answers "which pods would be moved?" by running the allocator on a snapshot of a cluster.
package moves

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/model"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/disruption"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/internal/units"
)

// A Plan is what the scheduler would move, had every job waited long enough.
type Plan struct {
	Moves []Move `json:"moves"`
	// Waiting counts the pods that wait.
	Waiting int      `json:"waiting"`
	Notes   []string `json:"notes"`
}

// A Move is that of one pod, to these cards of the node To.
type Move struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	From      string `json:"from"`
	To        string `json:"to"`
	Cards     []int  `json:"cards"`
	// For names the job that gets the room. It is empty where the node From is emptied.
	For string `json:"for,omitempty"`
	// CardSeconds is the GPU time that the pod has had.
	CardSeconds int64 `json:"cardSeconds"`
}

// Guards are what can keep a movable pod in place, beside the snapshot.
type Guards struct {
	budgets map[string][]*policyv1.PodDisruptionBudget
	jobs    map[types.UID]*batchv1.Job
	notes   []string
}

// ReadGuards lists the disruption budgets and the Jobs. The plan has a note for each kind that it cannot.
func ReadGuards(ctx context.Context, client kubernetes.Interface) Guards {
	g := Guards{budgets: map[string][]*policyv1.PodDisruptionBudget{}, jobs: map[types.UID]*batchv1.Job{}}
	if list, err := client.PolicyV1().PodDisruptionBudgets("").List(ctx, metav1.ListOptions{}); err != nil {
		g.notes = append(g.notes, "disruption budgets are not judged: "+err.Error())
	} else {
		for i, budget := range list.Items {
			g.budgets[budget.Namespace] = append(g.budgets[budget.Namespace], &list.Items[i])
		}
	}
	if list, err := client.BatchV1().Jobs("").List(ctx, metav1.ListOptions{}); err != nil {
		g.notes = append(g.notes, "Jobs are taken to replace their pods: "+err.Error())
	} else {
		for i, job := range list.Items {
			g.jobs[job.UID] = &list.Items[i]
		}
	}
	return g
}

func (g Guards) mobility(pod *corev1.Pod) allocator.Mobility {
	if translate.JobOf(pod) != "" {
		if job := g.jobs[metav1.GetControllerOfNoCopy(pod).UID]; job != nil && translate.CheckReplaces(job, translate.IndexFailures(pod), 0) != nil {
			return allocator.Fixed
		}
	}
	return translate.Mobility(pod)
}

func (g Guards) disruption() *disruption.Budgets {
	return disruption.New(func(namespace string) []*policyv1.PodDisruptionBudget { return g.budgets[namespace] }, func(spec *allocator.Pod) disruption.Pod {
		pod := spec.Object.(*corev1.Pod)
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		return disruption.Pod{Namespace: pod.Namespace, Labels: pod.Labels, Phase: pod.Status.Phase, Ready: ready}
	})
}

// Make runs rounds, with the pods that wait, until the allocator has no more to do.
func Make(ctx context.Context, snapshot *cluster.Snapshot, guards Guards, config allocator.Config) (*Plan, error) {
	if err := snapshot.Require("which pods would be moved", overview.QueueParts()...); err != nil {
		return nil, err
	}
	budgets := guards.disruption()
	config.Budgets, config.ForbidImplicitQueues = budgets, model.RestrictionsOf(snapshot).ForbidImplicitQueues
	m, err := model.NewMoving(snapshot, config, guards.mobility, time.Now())
	if err != nil {
		return nil, err
	}
	plan := &Plan{Moves: []Move{}, Waiting: m.Waiting, Notes: append(snapshot.Notes(), guards.notes...)}
	for _, pod := range snapshot.Pods {
		if overview.IsWaiting(pod) && len(pod.Spec.SchedulingGates) == 0 && overview.WaitOf(snapshot, pod).Reason != api.ReasonGroupFailed {
			m.AddWaiting(pod)
		}
	}
	lost := map[string]float64{}
	for more := true; more && ctx.Err() == nil; {
		decisions := m.Schedule(math.MaxInt)
		for _, eviction := range decisions.Evictions {
			budgets.Spend(eviction.Pod)
			lost[eviction.Pod.ID] = eviction.CardSeconds
		}
		more = decisions.More
	}
	for _, move := range m.Moves() {
		cards := []int{}
		for _, share := range move.Shares {
			cards = append(cards, m.Indices[share.UUID])
		}
		plan.Moves = append(plan.Moves, Move{
			move.Namespace, move.Name, move.From, move.To, slices.Compact(slices.Sorted(slices.Values(cards))), move.For, int64(lost[move.Pod]),
		})
	}
	return plan, ctx.Err()
}

// Describe lists the moves.
func (p *Plan) Describe(text *output.Text) {
	if len(p.Moves) == 0 {
		text.Linef("No pod would be moved, with %s waiting.", units.Count(p.Waiting, "pod"))
		if p.Waiting > 0 {
			text.Linef("`kerf why` says whether moving pods that are not marked would help one of them.")
		}
	} else {
		text.Linef("%s would be moved. Nothing has been changed.", units.Count(len(p.Moves), "pod"))
		text.Line()
		text.Table([]string{"POD", "FROM", "TO", "CARDS", "GPU TIME SO FAR", "WHY"}, p.rows())
	}
	text.Line()
	for _, note := range p.Notes {
		text.Line(output.Dim.Of("Note: %s", note))
	}
	text.Line(output.Dim.Of("Not judged: pod affinity, topology spread, host ports, volumes, how long a job has waited, and the moves of the last hour."))
}

func (p *Plan) rows() (rows [][]output.Span) {
	for _, move := range p.Moves {
		var cards []string
		for _, index := range move.Cards {
			cards = append(cards, strconv.Itoa(index))
		}
		why := "room for " + move.For
		if move.For == "" {
			why = "to empty " + move.From
		}
		rows = append(rows, []output.Span{
			{Text: move.Namespace + "/" + move.Pod}, {Text: move.From}, {Text: move.To}, {Text: strings.Join(cards, ",")},
			{Text: (time.Duration(move.CardSeconds) * time.Second).String()}, {Text: why},
		})
	}
	return rows
}
