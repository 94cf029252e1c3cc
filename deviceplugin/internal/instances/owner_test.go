package instances

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
)

// A pool's mig setting can change while a pod runs. After the next reboot, the new setting says who cuts its instance.
func TestAfterARebootThePresentOwnerOfTheLayoutCutsAPodsInstance(t *testing.T) {
	at := api.MIGInstance{Profile: "2g.10gb", Start: 2, Size: 2}
	acquire := func(w *world, fixed, restart bool) (gpu.Instance, error) {
		return w.keeper.Acquire(t.Context(), Request{Pod: "p", Share: api.Share{UUID: w.uuid, MIG: at}, Fixed: fixed, Restart: restart})
	}
	servedAndRebooted := func(fixed bool) *world {
		w := newWorld(t, 0, 0)
		if fixed {
			w.strangerCuts(at, true)
		}
		_, err := acquire(w, fixed, false)
		require.NoError(t, err)
		w.card.Reset()
		w.strangers.Clear()
		w.boots++
		w.startPlugin()
		w.pods = []*pod{{uid: "p", at: at, gone: true}}
		return w
	}

	t.Run("now Kerf", func(t *testing.T) {
		w := servedAndRebooted(true)
		instance, err := acquire(w, false, true)
		require.NoError(t, err)
		require.Equal(t, at, placeOf(instance))
		w.review()
		require.Empty(t, w.instances(), "it goes with its pod")
	})
	t.Run("now someone else", func(t *testing.T) {
		w := servedAndRebooted(false)
		_, err := acquire(w, true, true)
		require.ErrorContains(t, err, "no longer has that instance")
		require.Empty(t, w.instances())
		w.strangerCuts(at, true)
		_, err = acquire(w, true, true)
		require.NoError(t, err)
		w.review()
		require.Len(t, w.instances(), 1, "it outlasts the pod")
	})
}
