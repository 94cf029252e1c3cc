package cluster

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/api"
)

func roundOf(node string) *round {
	return &round{measurement{usage: map[string]api.NodeUsage{node: {}}}, time.Now(), make(chan struct{})}
}

func TestUseFromBeforeABreakIsNotShownAsLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &Watch{client: &Client{}, looked: make(chan struct{}), health: healthCheck{ping: func() error { return nil }}}
		answerAfter := func(delay time.Duration, node string) {
			<-w.looked
			time.Sleep(delay)
			close(w.last.Swap(roundOf(node)).replaced)
		}
		w.last.Store(roundOf("old"))

		go answerAfter(roundWait/2, "quick")
		time.Sleep(time.Hour)
		assert.Contains(t, w.Snapshot().Usage, "quick")

		go answerAfter(2*roundWait, "slow")
		time.Sleep(time.Hour)
		snapshot := w.Snapshot()
		assert.Empty(t, snapshot.Usage)
		assert.True(t, snapshot.Lacks(Usage))
		time.Sleep(2 * roundWait)
		assert.Contains(t, w.Snapshot().Usage, "slow")
	})
}

func TestAServerThatHangsIsReportedLongBeforeItsPingTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := make(chan struct{})
		p := healthCheck{ping: func() error { <-hung; return nil }}
		assert.Empty(t, p.gaps())
		time.Sleep(5 * time.Second)
		assert.Equal(t, []Gap{{Part: Freshness, Message: "the cluster is not answering; this is its last known state"}}, p.gaps())
		close(hung)
		synctest.Wait()
		assert.Empty(t, p.gaps())
	})
}
