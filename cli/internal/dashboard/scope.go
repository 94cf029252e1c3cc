package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/cli/internal/why"
)

// A picture is the whole cluster at one moment. Every viewer's answers are cut from it, and none changes it.
type picture struct {
	snapshot *cluster.Snapshot
	view     overview.View
}

// A scope is what its viewers may see.
type scope struct {
	source Source
	whole  func() picture
	// tenant is their namespace, or empty if they may see all that the source does.
	tenant string
}

func wholeScope(source Source) scope {
	return scope{source: source, whole: throttled(func() picture {
		snapshot := source.Snapshot()
		return picture{snapshot, overview.ViewOf(snapshot)}
	})}
}

// routes are all those that serve facts about the cluster. One that reads more than the scope's snapshot or view must call admit.
func (s scope) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"overview.json": newFeed(s.view),
		"why.json":      &explainer{source: Source{Snapshot: s.snapshot, Explain: s.explain}, answers: map[question]keptAnswer{}},
		"history.json":  http.HandlerFunc(s.serveHistory),
	}
}

func (s scope) snapshot() *cluster.Snapshot {
	if s.tenant == "" {
		return s.whole().snapshot
	}
	return s.whole().snapshot.Within(s.tenant)
}

// view gives a tenant what its own objects show, and of the rest only the cards and their sums.
func (s scope) view() overview.View {
	whole := s.whole()
	view := whole.view
	if s.tenant != "" {
		view = overview.ViewOf(whole.snapshot.Within(s.tenant))
		view.Tenant, view.Simulated = true, whole.view.Simulated
		if whole.view.Nodes != nil {
			view.Nodes, view.Totals, view.Idlest = anonymous(whole.view.Nodes, s.tenant), anonymous(whole.view.Totals, s.tenant), view.Overview.Idlest
			view.OtherPods = slices.DeleteFunc(view.OtherPods, func(pod *overview.Pod) bool { return len(pod.Cards) > 0 })
		}
	}
	view.History = s.source.Prometheus != nil
	return view
}

func (s scope) explain(ctx context.Context, snapshot *cluster.Snapshot, namespace, subject string) (why.Answer, error) {
	if err := s.admit(namespace); err != nil {
		return why.Answer{}, err
	}
	return s.source.Explain(ctx, snapshot, namespace, subject)
}

// admit refuses a question about another tenant's namespace, and does not tell whether it exists.
func (s scope) admit(namespace string) error {
	if s.tenant != "" && namespace != s.tenant {
		return fmt.Errorf("this page shows only namespace %s", s.tenant)
	}
	return nil
}

// admitQueue refuses a tenant any queue whose figures its namespace's report does not have.
func (s scope) admitQueue(name string) error {
	if s.tenant == "" {
		return nil
	}
	if report := s.whole().snapshot.Report(s.tenant); report != nil {
		for _, queue := range report.Queues {
			if queue.Name == name && queue.Status != nil && !queue.Missing {
				return nil
			}
		}
	}
	return fmt.Errorf("this page shows only the queues of namespace %s", s.tenant)
}
