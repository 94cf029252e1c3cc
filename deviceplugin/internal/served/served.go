// Package served is the plugin's durable record of the answers that it gave to the kubelet.
package served

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/durable"
)

// A Record is one container's answer, with all that is needed to start the container again with no API server.
type Record struct {
	PodUID      types.UID   `json:"podUID"`
	Namespace   string      `json:"namespace"`
	Pod         string      `json:"pod"`
	Container   string      `json:"container"`
	Slots       []string    `json:"slots"`
	Shares      []api.Share `json:"shares"`
	StrictCores bool        `json:"strictCores,omitempty"`
	// Limiter is the path of the container's library, or empty if the operator switched it off.
	Limiter string `json:"limiter,omitempty"`
	// Doubt says why the cards may not reach the container, where that was known before it started.
	Doubt string `json:"doubt,omitempty"`
	// Handed has the names by which the answer leads to MIG instances.
	Handed []string `json:"handed,omitempty"`
	// KubeletLife tells which run of the kubelet was given the answer.
	KubeletLife int64 `json:"kubeletLife"`
}

// HasInstances reports whether the shares are MIG instances. Either all are, or none is.
func (r Record) HasInstances() bool { return len(r.Shares) > 0 && !r.Shares[0].MIG.IsZero() }

// Records keeps one file for each container. It is safe for concurrent use.
type Records struct {
	dir     string
	mutex   sync.Mutex
	records map[string]Record
}

// Load reads the directory. A file that is damaged, or of a later version after a rollback, is dropped:
// the record is made again from the kubelet's checkpoint when its container next starts.
func Load(dir string) (*Records, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	r := &Records{dir: dir, records: map[string]Record{}}
	for _, file := range files {
		var record Record
		path := filepath.Join(dir, file.Name())
		if err := durable.Read(path, &record); err != nil || fileName(record.PodUID, record.Container) != file.Name() {
			slog.Warn("Dropping a record that cannot be read", "file", path, "err", err)
			_ = os.Remove(path)
			continue
		}
		r.records[file.Name()] = record
	}
	return r, nil
}

func fileName(pod types.UID, container string) string {
	return strings.ReplaceAll(string(pod)+"_"+container, "/", "_") + ".json"
}

// Put returns once the record is on disk.
func (r *Records) Put(record Record) error {
	name := fileName(record.PodUID, record.Container)
	if err := durable.Write(filepath.Join(r.dir, name), record); err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.records[name] = record
	return nil
}

// Get returns a container's record.
func (r *Records) Get(pod types.UID, container string) (Record, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	record, found := r.records[fileName(pod, container)]
	return record, found
}

// All returns the records in no order.
func (r *Records) All() []Record {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Collect(maps.Values(r.records))
}

// Slots returns the IDs that are held.
func (r *Records) Slots() []string {
	var ids []string
	for _, record := range r.All() {
		ids = append(ids, record.Slots...)
	}
	return ids
}

// Libraries returns the limiters from which some container's files may have to be restored.
func (r *Records) Libraries() []string {
	var paths []string
	for _, record := range r.All() {
		paths = append(paths, record.Limiter)
	}
	return paths
}

// InUse reports whether some container holds a share of the card.
func (r *Records) InUse(uuid string) bool {
	return slices.ContainsFunc(r.All(), func(record Record) bool {
		return slices.ContainsFunc(record.Shares, func(share api.Share) bool { return share.UUID == uuid })
	})
}

// Remove forgets a pod's containers.
func (r *Records) Remove(pod types.UID) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for name, record := range r.records {
		if record.PodUID != pod {
			continue
		}
		if err := os.Remove(filepath.Join(r.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		delete(r.records, name)
	}
	return nil
}
