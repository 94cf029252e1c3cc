package checker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// A History feeds a checker every version of a namespace's pods, claims and record of moves, in the order in which they were stored.
// It watches etcd itself: a watch of the API server would lose versions each time that was restarted.
type History struct {
	*Checker
	etcdURL  string
	revision atomic.Int64
	// ended is closed once err is set.
	ended chan struct{}
	err   error
}

// everyKey is the start and the end of etcd's whole range. Watching all of it shows how far the watch has come.
const everyKey = "AA=="

// Follow watches, from now until the context ends.
func Follow(ctx context.Context, etcdURL, namespace string, checker *Checker) (*History, error) {
	h := &History{Checker: checker, etcdURL: etcdURL, ended: make(chan struct{})}
	start, err := h.latestRevision(ctx)
	if err != nil {
		return nil, err
	}
	h.revision.Store(start)
	stream, err := h.post(ctx, "/v3/watch", fmt.Sprintf(`{"create_request":{"key":%q,"range_end":%[1]q,"start_revision":%d}}`, everyKey, start+1))
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(h.ended)
		defer stream.Close()
		h.err = h.read(json.NewDecoder(stream), namespace)
	}()
	return h, nil
}

// CatchUp returns once the checker has seen all that was stored before the call.
func (h *History) CatchUp(ctx context.Context) error {
	latest, err := h.latestRevision(ctx)
	for err == nil && h.revision.Load() < latest {
		select {
		case <-h.ended:
			err = fmt.Errorf("the history ends at revision %d: %w", h.revision.Load(), h.err)
		case <-time.After(2 * time.Millisecond):
		}
	}
	return err
}

type event struct {
	Type string `json:"type"`
	KV   struct {
		Key      []byte `json:"key"`
		Value    []byte `json:"value"`
		Revision int64  `json:"mod_revision,string"`
	} `json:"kv"`
}

func (h *History) read(stream *json.Decoder, namespace string) error {
	for {
		var message struct {
			Result struct {
				Canceled bool    `json:"canceled"`
				Events   []event `json:"events"`
			} `json:"result"`
		}
		if err := stream.Decode(&message); err != nil {
			return err
		}
		if message.Result.Canceled {
			return context.Canceled
		}
		for _, e := range message.Result.Events {
			if e.KV.Revision > h.revision.Load()+1 {
				return fmt.Errorf("the watch skipped to revision %d", e.KV.Revision)
			}
			if err := errors.Join(observe(e, "pods/"+namespace, h.Observe), observe(e, "resourceclaims/"+namespace, h.ObserveClaim),
				observe(e, "configmaps/"+namespace, h.ObserveMoves)); err != nil {
				return err
			}
			h.revision.Store(e.KV.Revision)
		}
	}
}

// observe passes on the event's object if it is in the folder, or nil if that has been deleted.
func observe[T any, Object interface {
	*T
	runtime.Object
}](e event, folder string, take func(name string, object Object)) error {
	name, ok := strings.CutPrefix(string(e.KV.Key), "/registry/"+folder+"/")
	if !ok {
		return nil
	}
	var object Object
	if e.Type != "DELETE" {
		object = new(T)
		stored, _, err := scheme.Codecs.UniversalDeserializer().Decode(e.KV.Value, nil, object)
		// A claim may be stored in a beta version, which has the same status.
		if err == nil && stored != runtime.Object(object) {
			text, _ := json.Marshal(stored) // API objects always encode.
			err = json.Unmarshal(text, object)
		}
		if err != nil {
			return fmt.Errorf("decoding %s: %w", e.KV.Key, err)
		}
	}
	take(name, object)
	return nil
}

func (h *History) latestRevision(ctx context.Context) (int64, error) {
	body, err := h.post(ctx, "/v3/kv/range", fmt.Sprintf(`{"key":%q}`, everyKey))
	if err != nil {
		return 0, err
	}
	defer body.Close()
	var answer struct {
		Header struct {
			Revision int64 `json:"revision,string"`
		} `json:"header"`
	}
	err = json.NewDecoder(body).Decode(&answer)
	return answer.Header.Revision, err
}

// post calls etcd through its JSON gateway, which spares the project a dependency on its client.
func (h *History) post(ctx context.Context, path, body string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.etcdURL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("etcd answered %s with %s", path, response.Status)
	}
	return response.Body, nil
}
