package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kerf-sh/kerf/api/v1alpha1"
)

const writeTimeout = 10 * time.Second

// IdleReports writes the one kind of object that the monitor does.
type IdleReports struct{ client *rest.RESTClient }

// NewIdleReports makes no request. Its caller paces the writes.
func NewIdleReports(config *rest.Config) (IdleReports, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := coreClient(config)
	return IdleReports{client}, err
}

func (r IdleReports) named(request *rest.Request, name string) *rest.Request {
	return request.AbsPath("/apis", v1alpha1.GroupVersion.String(), v1alpha1.IdleReportResource.Resource, name).
		SetHeader("Accept", "application/json").Timeout(writeTimeout)
}

// Put creates or replaces a report, in one request.
func (r IdleReports) Put(ctx context.Context, report *v1alpha1.IdleReport) error {
	body, err := json.Marshal(report)
	if err != nil {
		return err
	}
	err = r.named(r.client.Patch(types.ApplyPatchType), report.Name).Param("fieldManager", "kerf-monitor").Param("force", "true").Body(body).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("the cluster does not serve %s: apply charts/kerf/crds", v1alpha1.IdleReportResource.GroupResource())
	}
	return err
}

// Delete succeeds if there is no such report.
func (r IdleReports) Delete(ctx context.Context, name string) error {
	if err := r.named(r.client.Delete(), name).Do(ctx).Error(); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
