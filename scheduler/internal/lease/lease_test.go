package lease

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

type record = resourcelock.LeaderElectionRecord

// stored takes every write, so whatever is refused here is refused by the Lock. test/chaos has the real API server.
type stored struct {
	resourcelock.Interface
	record *record
}

func (s *stored) Identity() string { return "me" }

func (s *stored) Get(context.Context) (*record, []byte, error) {
	if s.record == nil {
		return nil, nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), "kerf-scheduler")
	}
	return s.record, nil, nil
}

func (s *stored) Create(ctx context.Context, r record) error { return s.Update(ctx, r) }

func (s *stored) Update(_ context.Context, r record) error {
	s.record = &r
	return nil
}

// acquire takes the lease as client-go's election does, once it thinks the lease free.
func acquire(ctx context.Context, l *Lock) error {
	if _, _, err := l.Get(ctx); err != nil {
		return l.Create(ctx, record{HolderIdentity: "me"})
	}
	return l.Update(ctx, record{HolderIdentity: "me"})
}

func TestTheSuccessionIsHowTheLastHolderLeft(t *testing.T) {
	for want, found := range map[Succession]*record{First: nil, Clean: {}, Unclean: {HolderIdentity: "other"}} {
		l := &Lock{Interface: &stored{record: found}}
		require.False(t, l.Held())
		require.NoError(t, acquire(t.Context(), l))
		require.NoError(t, acquire(t.Context(), l))
		require.True(t, l.Held())
		require.Equal(t, want, l.Succession())
	}
}

func TestTheLeaseIsGivenUpOnlyWhenNoBindIsInDoubt(t *testing.T) {
	l := &Lock{Interface: &stored{}}
	require.NoError(t, acquire(t.Context(), l))
	require.ErrorContains(t, l.Update(t.Context(), record{}), "in doubt")
	l.Settle()
	require.NoError(t, l.Update(t.Context(), record{}))
}

func TestAReplacedLeaderNeitherRetakesTheLeaseNorGivesUpAnothers(t *testing.T) {
	for _, holder := range []string{"other", ""} {
		lease := &stored{}
		l := &Lock{Interface: lease}
		require.NoError(t, acquire(t.Context(), l))
		l.Settle()
		lease.record = &record{HolderIdentity: holder}
		require.Error(t, acquire(t.Context(), l))
		require.False(t, l.Held())
		require.Error(t, l.Update(t.Context(), record{}))
	}
}

func TestOnlyItsHolderRemakesADeletedLeaseBeforeItWouldHaveExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := &stored{}
		leader, standby := &Lock{Interface: lease}, &Lock{Interface: lease}
		require.NoError(t, acquire(t.Context(), leader))
		lease.record = nil
		require.NoError(t, acquire(t.Context(), leader))

		_, _, err := standby.Get(t.Context())
		require.NoError(t, err)
		lease.record = nil
		require.Error(t, acquire(t.Context(), standby))
		time.Sleep(Duration)
		require.False(t, leader.Held())
		require.Error(t, acquire(t.Context(), leader))
		require.NoError(t, acquire(t.Context(), standby))
		require.Equal(t, Unclean, standby.Succession())
	})
}
