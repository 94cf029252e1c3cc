package writer_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/scheduler/internal/writer"
)

func TestOnlyTheLastWriteIsMadeOnceBindsPauseAndUntilItSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lull, made := make(chan struct{}), make(chan string, 10)
		w := writer.New(func(context.Context) { <-lull })
		go w.Run(t.Context())
		write := func(name string, failures int) writer.Write {
			return func(context.Context) error {
				if made <- name; failures == 0 {
					return nil
				}
				failures--
				return errors.New("refused")
			}
		}
		w.Put("pod", time.Second, write("replaced", 0))
		w.Put("pod", time.Second, write("last", 2))
		w.Put("bound since", 0, write("cancelled", 0))
		time.Sleep(time.Minute)
		require.Empty(t, made)

		w.Cancel("bound since")
		close(lull)
		time.Sleep(time.Minute)
		require.Len(t, made, 3)
		require.Equal(t, []string{"last", "last", "last"}, []string{<-made, <-made, <-made})
		require.Zero(t, w.Backlog())
	})
}
