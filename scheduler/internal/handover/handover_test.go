package handover

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// holding answers every name with the same data. test/integration has the real API server.
type holding struct {
	corev1client.ConfigMapInterface
	data map[string]string
}

func (h holding) Get(context.Context, string, metav1.GetOptions) (*corev1.ConfigMap, error) {
	return &corev1.ConfigMap{Data: h.data}, nil
}

func TestAConfigMapThatWasMadeEmptyHoldsNothing(t *testing.T) {
	store := Store{holding{}}
	past, err := store.LoadPastUse(t.Context())
	assert.NoError(t, err)
	assert.Zero(t, past)
	moves, err := store.LoadMoves(t.Context())
	assert.NoError(t, err)
	assert.Empty(t, moves)
}

func TestNoPartOfAnUnreadableRecordIsUsed(t *testing.T) {
	for text, cause := range map[string]string{
		`{"version":1,"moves":[{"Pod":"a"}`:             "unexpected end",
		`{"version":1,"moves":[{"Pod":"a"},{"Pod":1}]}`: "cannot unmarshal",
		`{"version":2,"moves":"in another form"}`:       "version 2",
	} {
		moves, err := Store{holding{data: map[string]string{movesKey: text}}}.LoadMoves(t.Context())
		assert.ErrorIs(t, err, ErrUnreadable)
		assert.ErrorContains(t, err, cause)
		assert.Empty(t, moves)
	}
}
