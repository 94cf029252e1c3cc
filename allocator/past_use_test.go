package allocator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

const day = 24 * time.Hour

// afterAWeekOf has an empty cluster, all of which the tenant has had for a week.
func afterAWeekOf(t *testing.T, halfLife time.Duration, tenant option) *world {
	w := hogAndIdler(t, halfLife)
	w.createMany("week", 4, memory(16), tenant)
	w.pass(7 * day)
	w.remove(w.running("week")...)
	w.settle()
	return w
}

func hogAndIdler(t *testing.T, halfLife time.Duration) *world {
	w := newWorld(t, allocator.Config{FairShareHalfLife: halfLife}, node("n", cards(4, 16)...))
	w.SetQueue(allocator.Queue{Name: "org", Reclaimable: true})
	w.SetQueue(allocator.Queue{Name: "hog", Parent: "org", Reclaimable: true})
	w.SetQueue(allocator.Queue{Name: "idler", Reclaimable: true})
	return w
}

// contend has both tenants ask for the whole cluster, and returns how many cards the first gets.
func (w *world) contend(tenant option) int {
	w.createMany("hog", 4, memory(16), tenant)
	w.createMany("idler", 4, memory(16), queue("idler"))
	w.pass(time.Hour)
	require.Empty(w.t, w.evicted)
	return len(w.running("hog"))
}

func TestATenantThatHadTheClusterAllWeekGoesBehindOneThatHadNothing(t *testing.T) {
	for _, tenant := range []option{queue("hog"), namespace("hog")} {
		require.Equal(t, 2, afterAWeekOf(t, 0, tenant).contend(tenant))
		require.Equal(t, 0, afterAWeekOf(t, day, tenant).contend(tenant))

		w := afterAWeekOf(t, day, tenant)
		w.pass(30 * day)
		require.Equal(t, 2, w.contend(tenant), "once that is long past")
	}
}

func TestPastUseHalvesInAHalfLife(t *testing.T) {
	w := hogAndIdler(t, day)
	w.createMany("p", 2, memory(16), queue("hog"))
	w.pass(day)
	w.remove("p-0", "p-1")
	w.settle()
	require.InDelta(t, 0.25, w.statusOf("org").PastShare, 0.001)
	w.pass(day)
	w.settle()
	require.InDelta(t, 0.125, w.statusOf("hog").PastShare, 0.001)
}

func TestAnotherAllocatorTakesUpPastUse(t *testing.T) {
	old, w := afterAWeekOf(t, day, queue("hog")), hogAndIdler(t, day)
	w.now = old.now.Add(time.Minute)
	w.RestorePastUse(old.PastUse())
	require.Equal(t, 0, w.contend(queue("hog")))
}

func TestOldWorkGoesLaterForATenantThatHasHadMuch(t *testing.T) {
	for past, wait := range map[int]time.Duration{0: 6 * time.Hour, 1: 15 * time.Hour} {
		w := hogAndIdler(t, day)
		w.createMany("past", past, memory(16), queue("idler"))
		w.createMany("hog", 4, memory(16), queue("hog"))
		w.pass(7 * day)
		w.remove("past-0")
		w.pass(2 * time.Hour)
		w.createMany("new", 2, memory(16), queue("idler"), gang("g", 2))
		w.pass(wait - 2*time.Hour)
		require.Empty(t, w.evicted)
		w.pass(2 * time.Hour)
		require.Len(t, w.evicted, 2)
	}
}

func TestPastUseIsNoGroundsForEviction(t *testing.T) {
	w := hogAndIdler(t, day)
	w.createMany("hog", 2, memory(16), queue("hog"))
	w.pass(7 * day)
	w.createMany("idler", 4, memory(16), queue("idler"))
	w.pass(7 * day)
	require.Empty(t, w.evicted)
}

func TestPastUseOutlivesAnAllocatorThatStopsBeforeItsFirstRound(t *testing.T) {
	old, brief, w := afterAWeekOf(t, day, queue("hog")), hogAndIdler(t, day), hogAndIdler(t, day)
	brief.now, w.now = old.now.Add(time.Minute), old.now.Add(2*time.Minute)
	brief.RestorePastUse(old.PastUse())
	w.RestorePastUse(brief.PastUse())
	require.Equal(t, 0, w.contend(queue("hog")))
}
