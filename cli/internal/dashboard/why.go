package dashboard

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/kerf-sh/kerf/cli/internal/why"
)

const (
	// keepFactor is how many times longer an answer is kept than it took, since it searches the whole cluster for room.
	keepFactor     = 20
	explainTimeout = 30 * time.Second
)

// An explainer serves what `kerf why` says of ?namespace=&subject=. It works on one answer at a time.
type explainer struct {
	source Source

	mu      sync.Mutex
	answers map[question]keptAnswer
}

type question struct{ namespace, subject string }

type keptAnswer struct {
	why.Answer
	expires time.Time
}

func (e *explainer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := e.answer(r.Context(), question{r.FormValue("namespace"), r.FormValue("subject")})
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	writeJSON(w, answer)
}

func (e *explainer) answer(ctx context.Context, q question) (why.Answer, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.answers, func(_ question, kept keptAnswer) bool { return time.Now().After(kept.expires) })
	if kept, ok := e.answers[q]; ok || ctx.Err() != nil {
		return kept.Answer, ctx.Err()
	}
	// Others are given the answer too, so it must not be cut short when this asker leaves.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), explainTimeout)
	defer cancel()
	snapshot := e.source.Snapshot()
	start := time.Now()
	answer, err := e.source.Explain(ctx, snapshot, q.namespace, q.subject)
	if err == nil {
		e.answers[q] = keptAnswer{answer, time.Now().Add(min(keepFactor*time.Since(start), time.Minute))}
	}
	return answer, err
}
