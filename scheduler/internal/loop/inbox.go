package loop

import (
	"sync"
	"time"
)

// An object names something, other than a pod, that may have changed.
type object struct {
	kind objectKind
	// key is NAME or NAMESPACE/NAME.
	key string
}

// The inbox is how other goroutines reach the loop. It never blocks them, and folds repeats together.
type inbox struct {
	bell chan struct{}

	mu sync.Mutex
	// objects is nil until open, so a standby gathers nothing.
	objects map[object]struct{}
	tasks   []func()
}

func newInbox() *inbox { return &inbox{bell: make(chan struct{}, 1)} }

func (i *inbox) ring() {
	select {
	case i.bell <- struct{}{}:
	default:
	}
}

func (i *inbox) open() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.objects = map[object]struct{}{}
}

func (i *inbox) changed(o object) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.objects != nil {
		i.objects[o] = struct{}{}
		i.ring()
	}
}

// do runs the task on the loop's goroutine.
func (i *inbox) do(task func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.tasks = append(i.tasks, task)
	i.ring()
}

func (i *inbox) doAfter(delay time.Duration, task func()) {
	time.AfterFunc(delay, func() { i.do(task) })
}

func (i *inbox) drain() (objects map[object]struct{}, tasks []func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.objects) > 0 {
		objects, i.objects = i.objects, map[object]struct{}{}
	}
	tasks, i.tasks = i.tasks, nil
	return objects, tasks
}
