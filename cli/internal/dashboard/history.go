package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/usage"
)

const (
	longestHistoryHours = 31 * 24
	historyTimeout      = 30 * time.Second
)

// serveHistory answers for ?kind=pod|queue|node&namespace=&name=&hours=.
func (s scope) serveHistory(w http.ResponseWriter, r *http.Request) {
	if s.source.Prometheus == nil {
		http.Error(w, "the dashboard was given no Prometheus", http.StatusNotFound)
		return
	}
	hours, err := strconv.Atoi(r.FormValue("hours"))
	if err != nil || hours < 1 || hours > longestHistoryHours {
		http.Error(w, fmt.Sprintf("hours must be a whole number from 1 to %d", longestHistoryHours), http.StatusBadRequest)
		return
	}
	var subject usage.Subject
	switch name := r.FormValue("name"); r.FormValue("kind") {
	case "pod":
		subject, err = usage.PodSubject(r.FormValue("namespace"), name), s.admit(r.FormValue("namespace"))
	case "queue":
		subject, err = usage.QueueSubject(withDescendants(s.whole().snapshot, name)), s.admitQueue(name)
	case "node":
		subject = usage.NodeSubject(name)
	default:
		http.Error(w, "kind must be pod, queue or node", http.StatusBadRequest)
		return
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), historyTimeout)
	defer cancel()
	series, err := s.source.Prometheus.TimeSeries(ctx, subject, time.Duration(hours)*time.Hour, time.Now())
	if err != nil {
		if s.tenant != "" {
			err = errors.New("the dashboard cannot query its Prometheus") // The cause may name anything.
		}
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	writeJSON(w, series)
}

func withDescendants(snapshot *cluster.Snapshot, queue string) []string {
	names := []string{queue}
	for i := 0; i < len(names); i++ {
		for _, child := range snapshot.Queues {
			if child.Spec.Parent == names[i] && !slices.Contains(names, child.Name) {
				names = append(names, child.Name)
			}
		}
	}
	return names
}

func writeJSON(w http.ResponseWriter, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
}
