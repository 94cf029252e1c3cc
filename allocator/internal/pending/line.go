package pending

import (
	"cmp"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A Place is a job's place in its queue's line.
type Place struct {
	// Namespace and Name are those of its pod, or of the member that leads its gang.
	Namespace, Name string
	// Pods counts those that wait with it, and Newest is when the youngest of them was created.
	Pods   int
	Newest time.Time
}

// Lines returns, by queue, all that wait, in the order in which they would have their turns if none were parked.
func (js *Jobs) Lines() map[string][]Place {
	type gangIn struct {
		gang  *state.Group
		queue string
	}
	lines, gangs := map[string][]*ranked{}, map[gangIn]*ranked{}
	for class := range js.cluster.Classes() {
		key := gangIn{class.Job().Gang, class.Queue.Name}
		for _, p := range class.Pods {
			job := gangs[key]
			if job == nil {
				job = &ranked{}
				if lines[key.queue] = append(lines[key.queue], job); key.gang != nil {
					gangs[key] = job
				}
			}
			if job.head == nil || cmp.Or(cmp.Compare(job.priority, class.Priority), state.ByAge(p, job.head)) < 0 {
				job.rank = js.rankAs(class, p, key.gang != nil)
			}
			if job.pods++; p.Spec.Created.After(job.newest) {
				job.newest = p.Spec.Created
			}
		}
	}
	places := make(map[string][]Place, len(lines))
	for queue, line := range lines {
		slices.SortFunc(line, func(x, y *ranked) int { return count(y.before(&x.rank)) - count(x.before(&y.rank)) })
		inOrder := make([]Place, len(line))
		for i, job := range line {
			inOrder[i] = Place{job.head.Spec.Namespace, job.head.Spec.Name, job.pods, job.newest}
		}
		places[queue] = inOrder
	}
	return places
}

type ranked struct {
	rank
	pods   int
	newest time.Time
}
