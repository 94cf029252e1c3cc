package chaos

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
)

// maxMoves is the scheduler's bound on those in an hour.
const maxMoves = 200

func movingFlags() []string {
	return []string{"--consolidate-after=100ms", fmt.Sprint("--max-moves-per-hour=", maxMoves)}
}

// A controller makes a pod again when it has been moved.
type controller struct {
	template *corev1.Pod
	madeAt   time.Time
}

// control gives a job's pods a controller, and marks those of two jobs in three as movable, gangs and pods with claims among them.
func (w *workload) control(job string, pods []*corev1.Pod) {
	for _, pod := range pods {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: job, UID: types.UID(job), Controller: new(true)}}
		pod.Annotations[api.AnnotationMovable] = fmt.Sprint(w.created%3 > 0)
	}
	w.controllers[job] = &controller{template: pods[0].DeepCopy()}
}

// replaceMoved makes a further replacement if a leader that has ended was the only one to know of the last.
func (w *workload) replaceMoved(do func(func())) {
	for _, move := range w.Unreplaced() {
		if c := w.controllers[move.Run]; time.Since(c.madeAt) > 5*time.Second {
			pod := c.template.DeepCopy()
			pod.Name, c.madeAt = fmt.Sprint("job-", w.created, "-again"), time.Now()
			w.created++
			do(func() { w.create(pod) })
		}
	}
}
