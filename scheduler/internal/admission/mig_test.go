package admission_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/internal/testbed/user"
)

func TestMistakesAboutIsolationAreNamed(t *testing.T) {
	u := user.New(t, cluster)
	const card, mig = "kerf.sh/vgpu-memory: 4Gi", "annotations: {kerf.sh/isolation: mig}"
	u.Make(user.Pod(mig, card, ""))
	assert.Empty(t, u.Warnings())
	u.Make(user.Pod(mig, "kerf.sh/vgpu-cores: 20", ""))
	assert.Contains(t, u.Warnings(), "its instance is the whole card")
	u.Make(user.Pod(mig, "cpu: 1", ""))
	assert.Contains(t, u.Warnings(), "isolates nothing here")
	u.Make(user.Pod("annotations: {kerf.sh/isolaton: mig}", card, ""))
	assert.Contains(t, u.Warnings(), "did you mean kerf.sh/isolation?")

	_, err := u.Submit(user.Pod("annotations: {kerf.sh/isolation: mps}", card, ""))
	assert.ErrorContains(t, err, `write "mig"`)
	_, err = u.Submit(user.Pod("labels: {kerf.sh/isolation: mig}", card, ""))
	assert.ErrorContains(t, err, "move it to metadata.annotations")
}
