// Package instances cuts MIG instances for pods, and destroys them when the pods have gone.
//
// An instance carries no owner, and its ID and UUID are reused. So each card has a file that says which places
// are Kerf's, written before each step that could otherwise be forgotten in a crash. Nothing else is ever destroyed.
package instances

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/durable"
	"github.com/kerf-sh/kerf/internal/gpu"
)

// Config is what a Keeper needs.
type Config struct {
	// Dir holds the cards' files.
	Dir string
	// Boot names this boot of the node. No instance outlasts one.
	Boot string
	// Use makes a call to the driver. It gives up when the context ends, and does not repeat a key that hangs.
	Use func(ctx context.Context, key string, call func(gpu.Driver) error) error
	// Running reports whether a pod still has processes, as one that was deleted by force may.
	Running func(types.UID) bool
	// Changed is called when a Layout may have changed. It must not block.
	Changed func()
}

// A Keeper looks after the instances of a node. It is safe for concurrent use.
type Keeper struct {
	config Config
	write  func(path string, value any) error

	mutex sync.Mutex
	cards map[string]*card
	// seen holds each card's state after its last piece of work, so that readers never wait for the driver.
	seen map[string]state
}

// Open reads the cards' files. The instances of one that cannot be read are no longer known to be Kerf's.
func Open(config Config) (*Keeper, error) {
	k := &Keeper{config: config, write: durable.Write, cards: map[string]*card{}, seen: map[string]state{}}
	files, err := os.ReadDir(config.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		var stored state
		if uuid, isCard := strings.CutSuffix(file.Name(), ".json"); !isCard {
			continue
		} else if err := durable.Read(k.path(uuid), &stored); err != nil {
			slog.Warn("Forgetting which instances are Kerf's", "card", uuid, "err", err)
		} else {
			k.restore(uuid, stored)
		}
	}
	return k, nil
}

func (k *Keeper) path(uuid string) string { return filepath.Join(k.config.Dir, uuid+".json") }

func (k *Keeper) restore(uuid string, stored state) {
	c := k.card(uuid)
	c.state, c.saved = stored.clone(), stored
	if c.Boot != k.config.Boot {
		for i := range c.Places {
			c.Places[i].Made = nothing
		}
	}
	c.Boot = k.config.Boot
	k.seen[uuid] = c.clone()
}

func (k *Keeper) card(uuid string) *card {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.cards[uuid] == nil {
		k.cards[uuid] = &card{keeper: k, uuid: uuid, state: state{Boot: k.config.Boot}}
	}
	return k.cards[uuid]
}

// A Request is for the instance of one share.
type Request struct {
	Pod   types.UID
	Share api.Share
	// Fixed is set if someone else cuts the card.
	Fixed bool
	// Restart is set if the pod was given the instance before.
	Restart bool
	// Gone has pods that have ended, whose instances may be in the way.
	Gone sets.Set[types.UID]
}

// Acquire returns the pod's instance, which it cuts if that is missing. After an error, the Layout closes the place.
func (k *Keeper) Acquire(ctx context.Context, request Request) (gpu.Instance, error) {
	var instance gpu.Instance
	key := fmt.Sprint("acquire ", request.Pod, request.Share)
	if err := k.work(ctx, key, request.Share.UUID, request.Fixed, request.Gone, func(c *card) (err error) {
		instance, err = c.acquire(request)
		return err
	}); err != nil {
		return gpu.Instance{}, err
	}
	return instance, nil
}

// Review destroys a card's instances whose pods are gone, tries its closed places again, and reads its Layout.
func (k *Keeper) Review(ctx context.Context, uuid string, fixed bool, gone sets.Set[types.UID]) error {
	return k.work(ctx, "review "+uuid, uuid, fixed, gone, (*card).review)
}

// work has the card to itself until the driver answers, even after the caller has given up.
func (k *Keeper) work(ctx context.Context, key, uuid string, fixed bool, gone sets.Set[types.UID], do func(*card) error) error {
	defer k.config.Changed()
	c := k.card(uuid)
	var outcome error
	err := k.config.Use(ctx, key, func(driver gpu.Driver) error {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		c.driver, c.fixed = driver, fixed
		for i := range c.Places {
			c.Places[i].Ended = c.Places[i].Ended || gone.Has(c.Places[i].Pod)
		}
		if outcome = c.look(); outcome == nil {
			outcome = do(c)
		}
		c.Layout = c.layout()
		if err := c.save(); outcome == nil {
			outcome = err
		}
		k.show(uuid, func(seen *state) { *seen = c.clone() })
		return nil
	})
	if err != nil {
		k.show(uuid, func(seen *state) { seen.Layout.Fault = unreadable(err) })
		return err
	}
	return outcome
}

func (k *Keeper) show(uuid string, change func(*state)) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	seen := k.seen[uuid]
	change(&seen)
	k.seen[uuid] = seen
}

// Layout returns what was last seen of a card, if anything was. The caller must not change its slices.
func (k *Keeper) Layout(uuid string) (Layout, bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	seen, known := k.seen[uuid]
	return seen.Layout, known
}

// Holds reports whether the card has any place that a Review may have to free.
func (k *Keeper) Holds(uuid string) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return len(k.seen[uuid].Places) > 0
}

// Holders returns the pods that have a place, and are not known to have ended.
func (k *Keeper) Holders() sets.Set[types.UID] {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	holders := sets.New[types.UID]()
	for _, seen := range k.seen {
		for _, place := range seen.Places {
			if !place.Ended {
				holders.Insert(place.Pod)
			}
		}
	}
	return holders
}

// Gone removes from the holders those that are among these pods and have not finished, and returns the rest.
func Gone(holders sets.Set[types.UID], pods []*corev1.Pod) sets.Set[types.UID] {
	for _, pod := range pods {
		if !api.Finished(pod) {
			holders.Delete(pod.UID)
		}
	}
	return holders
}
