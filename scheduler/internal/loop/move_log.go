package loop

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/allocator"
)

// The moves of the last hour are kept in a ConfigMap. A moved pod may be gone before its replacement is made,
// so no pod could tell the next leader what was reserved.
const (
	moveLogName    = "kerf-moves"
	moveLogKey     = "moves.json"
	moveLogVersion = 1
)

type storedMoves struct {
	Version int              `json:"version"`
	Moves   []allocator.Move `json:"moves"`
}

// A moveLog is safe for concurrent use.
type moveLog struct {
	latest atomic.Pointer[storedMoves]
	// writing is held during a write, so that none overtakes a later one.
	writing sync.Mutex
	written *storedMoves
}

// restoreMoves gives the allocator the last leader's. It does without them only if to ask again would not help.
func (l *Loop) restoreMoves(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		bounded, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		object, err := l.Client.CoreV1().ConfigMaps(l.Namespace).Get(bounded, moveLogName, metav1.GetOptions{})
		answered := err == nil || apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
		if err == nil {
			var moves []allocator.Move
			moves, err = decodeMoves(object)
			l.allocator.RestoreMoves(moves)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			klog.FromContext(ctx).Error(err, "Could not read the record of moves", "configMap", klog.KRef(l.Namespace, moveLogName))
		}
		return answered, nil
	})
}

func decodeMoves(object *corev1.ConfigMap) ([]allocator.Move, error) {
	text, ok := object.Data[moveLogKey]
	if !ok {
		return nil, nil
	}
	var stored storedMoves
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, err
	}
	if stored.Version != moveLogVersion {
		return nil, fmt.Errorf("it is of version %d, and this scheduler reads version %d", stored.Version, moveLogVersion)
	}
	return stored.Moves, nil
}

// recordMovesLater takes a copy of the allocator's moves, and has it written soon.
func (l *Loop) recordMovesLater() {
	l.moves.latest.Store(&storedMoves{moveLogVersion, l.allocator.Moves()})
	l.writer.Put("moves", 0, l.writeMoves)
}

// writeMoves returns nil once the latest copy has been stored. Any goroutine may call it.
func (l *Loop) writeMoves(ctx context.Context) error {
	l.moves.writing.Lock()
	defer l.moves.writing.Unlock()
	latest := l.moves.latest.Load()
	if latest == l.moves.written {
		return nil
	}
	if !l.Lease.Held() {
		return context.Canceled
	}
	text, err := json.Marshal(latest)
	if err != nil {
		return err
	}
	object := corev1apply.ConfigMap(moveLogName, l.Namespace).WithData(map[string]string{moveLogKey: string(text)})
	if _, err = l.Client.CoreV1().ConfigMaps(l.Namespace).Apply(ctx, object, metav1.ApplyOptions{FieldManager: "kerf-scheduler", Force: true}); err != nil {
		return fmt.Errorf("recording moves in the ConfigMap %s/%s: %w", l.Namespace, moveLogName, err)
	}
	l.moves.written = latest
	return nil
}
