// Package slots serves kerf.sh/vgpu-number to the kubelet. Allocate names slots but no pod, so this
// package works out which container is asking, and answers with that container's shares or not at all.
package slots

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/cluster"
	"github.com/kerf-sh/kerf/deviceplugin/internal/instances"
	"github.com/kerf-sh/kerf/deviceplugin/internal/kubelet"
	"github.com/kerf-sh/kerf/deviceplugin/internal/offer"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/limiter"
)

var errNoOffer = errors.New("the device plugin has not yet read its Node and its cards")

// A Service is the device plugin for slots.
type Service struct {
	kubelet.DeviceList

	Kubelet   kubelet.Dir
	View      *cluster.View
	Records   *served.Records
	Instances *instances.Keeper
	// Adopt reads the grant of a pod that another system placed.
	Adopt func(*corev1.Pod) (grant api.Grant, found bool, err error)
	// Timeout bounds an Allocate, during which the kubelet starts no other pod.
	Timeout time.Duration

	Store limiter.Store
	// Library is the installed limiter, or empty if it is off everywhere.
	Library              string
	LimiterOffNamespaces []string
	// Starting, if set, is called just before a container of the pod starts.
	Starting func(ctx context.Context, pod types.UID)

	offer               atomic.Pointer[offer.Offer]
	listing, allocating sync.Mutex
}

// SetOffer says what may be handed out. Slots that are held stay listed, whatever the offer.
func (s *Service) SetOffer(offer *offer.Offer) {
	s.listing.Lock()
	defer s.listing.Unlock()
	s.offer.Store(offer)
	s.Set(append(offer.SlotIDs(), s.Records.Slots()...))
}

// ListHeld lists the slots that are held, if there is no offer yet, so that their containers can restart.
func (s *Service) ListHeld() {
	s.listing.Lock()
	defer s.listing.Unlock()
	if s.offer.Load() == nil {
		s.Set(s.Records.Slots())
	}
}

// GetDevicePluginOptions implements the device plugin API.
func (*Service) GetDevicePluginOptions(context.Context, *pluginapi.Empty) (*pluginapi.DevicePluginOptions, error) {
	return &pluginapi.DevicePluginOptions{PreStartRequired: true, GetPreferredAllocationAvailable: true}, nil
}

// GetPreferredAllocation steers the kubelet away from slots that are held. It can lose track of one,
// when its pods are listed in the middle of an Allocate.
func (s *Service) GetPreferredAllocation(_ context.Context, request *pluginapi.PreferredAllocationRequest) (*pluginapi.PreferredAllocationResponse, error) {
	held := sets.New(s.Records.Slots()...)
	response := &pluginapi.PreferredAllocationResponse{}
	for _, container := range request.GetContainerRequests() {
		required := container.GetMustIncludeDeviceIDs()
		available := sets.New(container.GetAvailableDeviceIDs()...).Delete(required...)
		ranked := slices.Concat(required, sets.List(available.Difference(held)), sets.List(available.Intersection(held)))
		response.ContainerResponses = append(response.ContainerResponses, &pluginapi.ContainerPreferredAllocationResponse{
			DeviceIDs: ranked[:min(len(ranked), max(0, int(container.GetAllocationSize())))],
		})
	}
	return response, nil
}
