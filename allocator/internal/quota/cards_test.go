package quota

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnAccountDoesNotGrowWithEveryModelThatPodsName(t *testing.T) {
	q := &Queue{Spec: Spec{Cards: []CardQuota{{Models: []string{"H100"}}}}}
	q.openCardAccounts()
	account := q.CardAccounts()[0]
	for i := range 5000 {
		require.False(t, account.Covers(fmt.Sprint("made-up-", i)))
		require.True(t, account.Covers("NVIDIA H100"))
	}
	require.Less(t, len(account.verdicts), 1000)
}
