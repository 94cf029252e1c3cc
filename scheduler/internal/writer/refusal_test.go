package writer

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestAWriteThatIsRefusedForGoodIsDroppedAndOneThatFailsIsNot(t *testing.T) {
	overQuota := apierrors.NewForbidden(schema.GroupResource{Resource: "events"}, "e", errors.New("exceeded quota"))
	denied := &apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusBadRequest, Message: "admission webhook denied the request"}}
	for err, backlog := range map[error]int{overQuota: 0, denied: 0, apierrors.NewServiceUnavailable("restarting"): 1} {
		synctest.Test(t, func(t *testing.T) {
			w := New(func(context.Context) {})
			go w.Run(t.Context())
			w.Put("key", 0, func(context.Context) error { return err })
			time.Sleep(time.Hour)
			synctest.Wait()
			require.Equal(t, backlog, w.Backlog())
		})
	}
}
