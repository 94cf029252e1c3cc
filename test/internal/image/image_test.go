package image_test

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/test/internal/image"
)

func imageOf(t *testing.T, content string, modified time.Time) (v1.Image, v1.Hash) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	require.NoError(t, os.Chtimes(file, modified, modified))
	built, err := image.Build(v1.Config{}, image.Files{"/a/b/one": file, "/a/two": file})
	require.NoError(t, err)
	digest, err := built.Digest()
	require.NoError(t, err)
	return built, digest
}

func TestDigestDependsOnContentAlone(t *testing.T) {
	_, first := imageOf(t, "same", time.Unix(1e9, 0))
	_, later := imageOf(t, "same", time.Unix(2e9, 0))
	_, other := imageOf(t, "other", time.Unix(1e9, 0))
	require.Equal(t, first, later)
	require.NotEqual(t, first, other)
}

func TestPushedImageCanBePulled(t *testing.T) {
	t.Setenv("HOME", t.TempDir()) // keeps the developer's logins out of it
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag := server.Listener.Addr().String() + "/kerf:test"
	built, digest := imageOf(t, "content", time.Now())
	require.NoError(t, image.Push(built, tag))

	reference, err := name.NewTag(tag)
	require.NoError(t, err)
	pulled, err := remote.Image(reference)
	require.NoError(t, err)
	require.NoError(t, validate.Image(pulled))
	pulledDigest, err := pulled.Digest()
	require.NoError(t, err)
	require.Equal(t, digest, pulledDigest)
}

func TestMissingProgramIsNamed(t *testing.T) {
	_, err := image.Kerf(t.TempDir(), "v1")
	require.ErrorContains(t, err, "bin/kerf")
}
