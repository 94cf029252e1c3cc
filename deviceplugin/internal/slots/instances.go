package slots

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/handover"
	"github.com/kerf-sh/kerf/deviceplugin/internal/instances"
	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
)

// cutInterval is the time between tries at an instance.
const cutInterval = 500 * time.Millisecond

// serveInstances cuts a new container's instances and records its answer. It tries for half of the timeout,
// since the pod that had the place before may be just leaving it.
func (s *Service) serveInstances(ctx context.Context, pod *corev1.Pod, record served.Record, pods []*corev1.Pod) (*pluginapi.ContainerAllocateResponse, error) {
	// The rest of the time is for publishing a closed place.
	tries, cancel := context.WithTimeout(ctx, s.Timeout*4/5)
	defer cancel()
	request := instances.Request{Gone: instances.Gone(s.Instances.Holders(), pods)}
	held, plan, err := s.acquire(tries, record, request)
	for began := time.Now(); err != nil && tries.Err() == nil && time.Since(began) < s.Timeout/2; {
		time.Sleep(cutInterval)
		held, plan, err = s.acquire(tries, record, request)
	}
	if err != nil {
		s.awaitClosed(ctx, record.Shares[len(held.Each)])
		return nil, err
	}
	answer, doubt, err := plan.AnswerInstances(pod, held)
	if err != nil {
		return nil, err
	}
	// The record comes first, or a sweep could take the files for those of a pod that has gone.
	record.Doubt, record.Handed = doubt, handover.NamesIn(answer)
	if err := s.Records.Put(record); err != nil {
		return nil, err
	}
	return answer, plan.Renew(record.Handed, held)
}

// restoreInstances has a container's instances stand again, as they do not after a reboot.
func (s *Service) restoreInstances(ctx context.Context, record served.Record) error {
	// A pod that has ended may still be listed as a holder of the same slots.
	if !record.HasInstances() || s.hasEnded(ctx, record) {
		return nil
	}
	held, plan, err := s.acquire(ctx, record, instances.Request{Restart: true})
	if err == nil {
		err = plan.Renew(record.Handed, held)
	}
	if err != nil {
		return fmt.Errorf("container %q of pod %s/%s: %w", record.Container, record.Namespace, record.Pod, err)
	}
	return nil
}

// hasEnded asks the API server only if the cache lacks the pod. In doubt, the pod has not ended.
func (s *Service) hasEnded(ctx context.Context, record served.Record) bool {
	isOwn := func(pod *corev1.Pod) bool { return pod.UID == record.PodUID }
	if !s.View.Synced() || slices.ContainsFunc(s.View.Pods(), isOwn) {
		return false
	}
	pods, err := s.View.FreshPods(ctx)
	return err == nil && !slices.ContainsFunc(pods, isOwn)
}

// acquire returns, with an error, the instances that came before the one that failed.
func (s *Service) acquire(ctx context.Context, record served.Record, request instances.Request) (handover.Instances, handover.Plan, error) {
	held, offer := handover.Instances{Pod: record.PodUID, Container: record.Container}, s.offer.Load()
	// A reboot may have renumbered the cards of the last run.
	if offer == nil || !offer.Surveyed {
		return held, handover.Plan{}, errNoOffer
	}
	for _, share := range record.Shares {
		card, isMIG := offer.MIGCard(share.UUID)
		if !isMIG {
			return held, handover.Plan{}, fmt.Errorf("card %s is not offered in MIG mode", share.UUID)
		}
		request.Pod, request.Share, request.Fixed = record.PodUID, share, card.Fixed
		instance, err := s.Instances.Acquire(ctx, request)
		if err != nil {
			return held, handover.Plan{}, fmt.Errorf("%s of card %d (%s): %w", share.MIG, card.Index, card.UUID, err)
		}
		held.Cards, held.Each = append(held.Cards, card.UUID), append(held.Each, instance)
	}
	return held, offer.HandOver, nil
}

// awaitClosed waits until the Node shows the place as closed, so that the pod's replacement is not sent there too.
func (s *Service) awaitClosed(ctx context.Context, share api.Share) {
	_ = wait.PollUntilContextCancel(ctx, retryInterval, true, func(context.Context) (bool, error) {
		node := s.View.Node()
		if node == nil {
			return true, nil
		}
		inventory, err := api.InventoryOf(node)
		card, _ := inventory.MIGCard(share.UUID)
		return card.Closes(share.MIG) != "" || !card.Healthy || !card.Offers(share.MIG), err
	})
}
