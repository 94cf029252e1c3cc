package dashboard

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/kerf-sh/kerf/cli/internal/overview"
)

const (
	// keptVersions is how far behind a page may be, and still be sent a patch.
	keptVersions = 8
	patchType    = "application/vnd.kerf.patch+json"
)

// A feed serves the overview. To a page that has it already it sends only a status,
// and to one that has a recent version and asks with ?patch, only what has changed.
type feed struct {
	recent func() versionList
}

// A versionList is the kept versions, the newest first, or why there is no newest.
type versionList struct {
	versions []*version
	err      error
}

// A version keeps its texts gzipped, as they are sent, since each tenant has versions of its own.
type version struct {
	tag   string
	whole []byte

	mu sync.Mutex
	// patch is the last that was made from this version, and patchTo the tag that it leads to.
	patch   []byte
	patchTo string
}

func newFeed(view func() overview.View) feed {
	var versions []*version
	return feed{throttled(func() versionList {
		text, err := json.Marshal(view())
		if err != nil {
			return versionList{err: err}
		}
		sum := sha256.Sum256(text)
		if tag := fmt.Sprintf(`"%x"`, sum[:12]); len(versions) == 0 || versions[0].tag != tag {
			newest := &version{tag: tag, whole: zip(text)}
			versions = append([]*version{newest}, versions[:min(len(versions), keptVersions-1)]...)
		}
		return versionList{versions: versions}
	})}
}

func (f feed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	recent := f.recent()
	if recent.err != nil {
		http.Error(w, recent.err.Error(), http.StatusInternalServerError)
		return
	}
	versions := recent.versions
	newest, body, contentType := versions[0], versions[0].whole, "application/json"
	w.Header().Set("ETag", newest.tag)
	w.Header().Set("Vary", "Accept-Encoding")
	had := strings.TrimPrefix(r.Header.Get("If-None-Match"), "W/") // A proxy that compresses makes tags weak.
	switch i := slices.IndexFunc(versions, func(v *version) bool { return v.tag == had }); {
	case i == 0:
		w.WriteHeader(http.StatusNotModified)
		return
	case i > 0 && r.URL.Query().Has("patch"):
		if changes := versions[i].changesTo(newest); len(changes) < len(body) {
			body, contentType = changes, patchType
		}
	}
	w.Header().Set("Content-Type", contentType)
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
	} else {
		body = unzip(body)
	}
	_, _ = w.Write(body)
}

func (v *version) changesTo(next *version) []byte {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.patchTo != next.tag {
		v.patch, v.patchTo = zip(patch(unzip(v.whole), unzip(next.whole))), next.tag
	}
	return v.patch
}

// zip and unzip cannot fail: they work in memory, and unzip is given only what zip has made.
func zip(text []byte) []byte {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(text)
	_ = writer.Close()
	return zipped.Bytes()
}

func unzip(zipped []byte) []byte {
	reader, _ := gzip.NewReader(bytes.NewReader(zipped))
	text, _ := io.ReadAll(reader)
	return text
}
